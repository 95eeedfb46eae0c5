package analysis

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// FalseClaim returns the effects that stayed missing for a whole quiet window after the subject claimed that a phase was complete,
// and since when they were missing. If it returns a time and no effects, the window has not passed yet. A subject may withdraw a
// claim that was true when it was made, or that it made before it could know better.
func (b *Baseline) FalseClaim(r *record.Record, phase record.Phase) (unmade []state.Difference, since record.Time) {
	began, ended := r.Span(phase)
	if _, _, undone := Resurrection(r); !r.FiredBy(ended) || !Claims(r, phase) || undone && phase == record.Delete {
		return nil, 0
	}
	window := b.Quiet + LagIn(r)
	var made bool // whether the claim was false when it was made, in which case withdrawing it does not help
	var looked record.Time
	all := b.moments(r, phase, began, ended)
	for i, m := range all {
		// While no effect is missing, it is enough to check some of a rapid series of changes.
		if since == 0 && !m.claim && i+1 < len(all) && all[i+1].at-looked < window/10 {
			continue
		}
		looked = m.at
		if since > 0 && m.at-since >= window {
			return unmade, since
		}
		if !m.claim && !m.standing && !made {
			since = 0
			continue
		}
		unmade = slices.DeleteFunc(b.MissingEffects(r, phase, m.at), func(d state.Difference) bool { return b.Late[phase][d.Fact] })
		if len(unmade) == 0 {
			since, made = 0, false
		} else {
			// An annotation is bookkeeping, which commonly follows the claim.
			innocent := cmp.Or(since, m.at) < r.Fault.Fired && r.Fault.Phase == phase && LagIn(r) == 0 ||
				!slices.ContainsFunc(unmade, func(d state.Difference) bool { return !strings.HasPrefix(d.Path, "metadata.annotations") })
			since, made, window = cmp.Or(since, m.at), made || m.claim && !innocent, b.Quiet+LagIn(r)
			if innocent {
				window = b.ClaimWindow(r)
			}
		}
	}
	if since > 0 && ended-since >= window {
		return unmade, since
	}
	return nil, since
}

// ClaimWindow is the longest time after a claim for which it may be open whether that is false.
func (b *Baseline) ClaimWindow(r *record.Record) time.Duration {
	return b.Linger + max(b.Lag, LagIn(r))
}

// Claims reports whether the end of a phase counts as the subject's claim of success. A deletion counts only if the subject had a
// finalizer on an object, and an update only if the objects that were changed have an observedGeneration. A create counts unless
// DoneSaysNothing.
func Claims(r *record.Record, phase record.Phase) bool {
	submit, submitted := r.Step(phase, record.Submit)
	if !submitted || submit.Obstacle != "" || phase.Like() == record.Create {
		return submitted && submit.Obstacle == "" && phase == record.Create && !DoneSaysNothing(r)
	}
	before, after := r.Latest(submit.Began), r.Latest(submit.Ended)
	if phase == record.Delete {
		return slices.ContainsFunc(r.Applied, func(applied record.Ref) bool {
			return slices.ContainsFunc(before[applied.UID].Object().GetFinalizers(), func(finalizer string) bool { return finalizer != record.HoldFinalizer })
		})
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

func (b *Baseline) moments(r *record.Record, phase record.Phase, began, ended record.Time) (all []moment) {
	now, ever, signature := map[types.UID]bool{}, map[types.UID]bool{}, SignatureOf(r)
	for _, v := range r.Until(ended) {
		m := moment{at: v.At}
		if r.IsApplied(v.UID) {
			claims := v.Reached(phase) && (v.Gone || !b.qualifiesClaim(v, phase, signature))
			if claims == now[v.UID] {
				continue
			}
			last := !ever[v.UID] && len(ever) == len(r.Applied)-1
			delete(now, v.UID)
			if claims {
				now[v.UID], ever[v.UID] = true, true
				m.claim = last || len(now) == len(r.Applied)
			}
		}
		m.standing = len(now) == len(r.Applied)
		if v.At >= began {
			all = append(all, m)
		}
	}
	// A call can be an effect too, and changes no object.
	for _, request := range r.RequestsIn(record.Period{From: began, To: ended}) {
		if i := sort.Search(len(all), func(i int) bool { return all[i].at > request.At }); i > 0 && (request.Effect || request.RanCommand()) {
			all = slices.Insert(all, i, moment{at: request.At, standing: all[i-1].standing})
		}
	}
	return all
}

// qualifiesClaim reports whether an object that counts as done also says that it is not: it shows a failure, kstatus would wait for it,
// or the condition that sums it up is about an earlier generation. An object that has never been complete must not be done with no
// more than a remark: in a create, the text of a condition that is True and names no failure takes nothing back.
func (b *Baseline) qualifiesClaim(v record.Version, phase record.Phase, e FaultSignature) bool {
	var affirmed []string
	for _, c := range conditionsOf(v) {
		if phase == record.Create && c.Status == metav1.ConditionTrue && !failureName.MatchString(spacedWords(c.Type)) {
			affirmed = append(affirmed, "status.conditions["+c.Type+"].")
		}
		waits := c.Status == metav1.ConditionTrue && (c.Type == string(kstatus.ConditionReconciling) || c.Type == string(kstatus.ConditionStalled))
		outdated := slices.Contains(summaryConditions, c.Type) && c.ObservedGeneration > 0 && c.ObservedGeneration < v.Object().GetGeneration()
		if waits || outdated {
			return true
		}
	}
	return slices.ContainsFunc(b.FailuresIn(v, e), func(f state.Field) bool {
		return f.Text && !slices.ContainsFunc(affirmed, func(condition string) bool { return strings.HasPrefix(f.Path, condition) })
	})
}

// learnLate returns the effects of a phase that are still missing, in each of some clean runs, a while after the objects are at its end.
func (b *Baseline) learnLate(phase record.Phase, runs ...*record.Record) map[state.Fact]bool {
	times, late := map[state.Fact]int{}, map[state.Fact]bool{}
	for _, r := range runs {
		settle, _ := r.Step(phase, record.Settle)
		for _, d := range b.Norms[phase].Compare(b.stateAt(r, settle.Began+b.Quiet*2/3)) {
			times[d.Fact]++
			if times[d.Fact] == len(runs) {
				late[d.Fact] = true
			}
		}
	}
	return late
}

// MissingEffects returns the effects of a phase that are missing at a moment.
func (b *Baseline) MissingEffects(r *record.Record, phase record.Phase, at record.Time) []state.Difference {
	var before state.Norm
	for _, earlier := range record.Phases()[:slices.Index(record.Phases(), phase)] {
		if norm, has := b.Norms[earlier]; has {
			before = norm
		}
	}
	unmade := b.whereFinished(r, at, whereCutShort(r, phase, b.Norms[phase].Unmade(b.stateAt(r, at), before)))
	if !r.Fault.Withholds || r.Fault.Phase != phase {
		return unmade
	}
	// What is missing may be optional, and then any field may differ.
	return slices.DeleteFunc(unmade, func(d state.Difference) bool {
		return d.Path != "" || phase == record.Create && (d.Want <= 0 || !b.DependsOnMissing(r)) || phase == record.Delete && d.Got <= 0
	})
}
