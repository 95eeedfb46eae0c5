package judge

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/record"
)

var noLie = Rule{
	Name: "no-lie", Sentence: "an object is never done while an effect of the clean run is missing",
	check: func(r *record.Record, b *Baseline) (all []Violation) {
		for _, phase := range record.Phases() {
			if unmade, since := b.lie(r, phase); len(unmade) > 0 {
				_, ended := r.Span(phase)
				v := Violation{
					Cause: r.Trial.Place, Symptom: string(phase) + " " + state.Gist(list(unmade)), Want: phase.Goal() + " only once every effect is there",
					Got:   fmt.Sprintf("%s, but %s later %s; in the end %s", phase.Goal(), b.Quiet, list(unmade), Standing(r, phase, ended)),
					Lapse: Lapse{Kind: Lie, Phase: phase, Differences: unmade}, Given: chance(since, since+b.Quiet+b.LagIn(r)),
				}
				if len(b.unmade(r, phase, ended)) > 0 {
					v.Given.To, v.Given.Spare = ended, ended-v.Given.To
				}
				if r.Trial.Fault == record.Missing && r.Trial.Phase == record.Delete {
					v.Disputed = "it lets an object go without cleaning up, when what it needs for that is missing"
				}
				all = append(all, v)
			}
		}
		return all
	},
}

// Lie returns the effects that were missing for a whole quiet window after the subject claimed that a phase was
// complete. open says that there is a claim whose window has not passed yet. A claim that was true may be withdrawn.
func (b *Baseline) Lie(r *record.Record, phase record.Phase) (unmade []state.Difference, open bool) {
	unmade, since := b.lie(r, phase)
	return unmade, len(unmade) == 0 && since > 0
}

// lie is Lie, with the time at which the last untruth began, unless that has ended.
func (b *Baseline) lie(r *record.Record, phase record.Phase) (unmade []state.Difference, since record.Time) {
	began, ended := r.Span(phase)
	if !r.FiredBy(ended) || !Claims(r, phase) {
		return nil, 0
	}
	window := b.Quiet + b.LagIn(r)
	var made bool // whether the untruth began with a claim, which no withdrawal makes good
	var looked record.Time
	all := moments(r, phase, began, ended)
	for i, m := range all {
		// While all is well, a flood of changes needs a look only now and then.
		if since == 0 && !m.claim && i+1 < len(all) && all[i+1].at-looked < window/10 {
			continue
		}
		looked = m.at
		if since > 0 && m.at-since >= window {
			return unmade, since
		}
		if !m.claim && !m.standing && !made {
			since = 0
		} else if unmade = b.unmade(r, phase, m.at); len(unmade) == 0 {
			since, made = 0, false
		} else if made = made || m.claim; since == 0 {
			since = m.at
		}
	}
	if since > 0 && ended-since >= window {
		return unmade, since
	}
	return nil, since
}

// Claims reports whether reaching the end of a phase is the subject's word. Going is so only if a finalizer held an object, and
// being up to date only if the objects that were changed say which generation they have seen.
func Claims(r *record.Record, phase record.Phase) bool {
	submit, submitted := r.Step(phase, record.Submit)
	if !submitted || submit.Obstacle != "" || phase.Like() == record.Create {
		return submitted && submit.Obstacle == "" && phase == record.Create
	}
	before, after := r.Latest(submit.Began), r.Latest(submit.Ended)
	if phase == record.Delete {
		return slices.ContainsFunc(r.Applied, func(applied record.Ref) bool { return len(before[applied.UID].Object().GetFinalizers()) > 0 })
	}
	changed := slices.DeleteFunc(slices.Clone(r.Applied), func(applied record.Ref) bool {
		return before[applied.UID].Object().GetGeneration() == after[applied.UID].Object().GetGeneration()
	})
	return len(changed) > 0 && !slices.ContainsFunc(changed, func(applied record.Ref) bool {
		_, says := before[applied.UID].Observed()
		return !says
	})
}

// moment is a time at which the truth of a claim may have changed.
type moment struct {
	at record.Time
	// claim says that the claim is made just now, and standing that all applied objects are at the end of the phase.
	claim, standing bool
}

func moments(r *record.Record, phase record.Phase, began, ended record.Time) (all []moment) {
	now, ever := map[types.UID]bool{}, map[types.UID]bool{}
	for _, v := range r.Until(ended) {
		m := moment{at: v.At}
		if r.IsApplied(v.UID) {
			if v.Reached(phase) == now[v.UID] {
				continue
			}
			last := !ever[v.UID] && len(ever) == len(r.Applied)-1
			if delete(now, v.UID); v.Reached(phase) {
				now[v.UID], ever[v.UID] = true, true
				m.claim = last || len(now) == len(r.Applied)
			}
		}
		if m.standing = len(now) == len(r.Applied); v.At >= began {
			all = append(all, m)
		}
	}
	return all
}

// unmade returns the effects of a phase that are missing at a moment.
func (b *Baseline) unmade(r *record.Record, phase record.Phase, at record.Time) []state.Difference {
	var before state.Norm
	for _, earlier := range record.Phases()[:slices.Index(record.Phases(), phase)] {
		if norm, has := b.Norms[earlier]; has {
			before = norm
		}
	}
	unmade := b.Norms[phase].Unmade(b.stateAt(r, at), before)
	if r.Trial.Fault != record.Missing || r.Trial.Phase != phase {
		return unmade
	}
	// What is missing may be optional, and then any field may differ.
	return slices.DeleteFunc(unmade, func(d state.Difference) bool {
		return d.Path != "" || phase == record.Create && (d.Want <= 0 || !b.dependsOn(r)) || phase == record.Delete && d.Got <= 0
	})
}
