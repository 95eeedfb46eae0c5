package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file has the part of the rule recovers that is about the state in which a phase ends.

// WrongEnd says what is wrong, at a moment, with the end state of a phase.
func (b *Baseline) WrongEnd(r *record.Record, phase record.Phase, at record.Time) (all []Violation) {
	latest := r.Latest(at)
	for _, applied := range r.AppliedIn(phase) {
		v := latest[applied.UID]
		if stale := b.lingering(r, v); v.Done && !v.Gone && len(stale) > 0 {
			all = append(all, Violation{
				Cause: "stale-error", Want: "no failure in the status once it is done", Lapse: Lapse{Kind: StaleFailure, Phase: phase, Names: []string{stale[0].Path}},
				Got: fmt.Sprintf("%s %s is done, and has %s = %s", v.Kind, v.Name, stale[0].Path, printable.Cut(stale[0].Value, 400)),
			})
			break
		}
	}
	switch {
	case r.Trial.Fault.Drifts():
		return all
	case phase == record.Remake:
		return append(all, b.unremade(r, at)...)
	case !r.Trial.Clean():
		return append(all, b.differences(r, phase, at)...)
	case phase != record.Delete:
		return all
	}
	for _, left := range byKind(b.leftovers(r, at)) {
		all = append(all, Violation{Cause: "leftover." + printable.Slug(left[0].Kind), Want: "deletion leaves nothing", Got: list(left), Lapse: Lapse{Kind: WrongState, Phase: phase, Differences: left}})
	}
	return all
}

// byKind splits differences, so that a known one in one kind hides no new one in another.
func byKind(differences []state.Difference) (groups [][]state.Difference) {
	for _, d := range differences {
		if i := slices.IndexFunc(groups, func(group []state.Difference) bool { return group[0].Kind == d.Kind }); i >= 0 {
			groups[i] = append(groups[i], d)
		} else {
			groups = append(groups, []state.Difference{d})
		}
	}
	return groups
}

func (b *Baseline) differences(r *record.Record, phase record.Phase, at record.Time) (all []Violation) {
	latest := slices.Collect(maps.Values(r.Latest(at)))
	// An object that was named on purpose, and goes with its owner, is an earlier attempt. A generated name is a duplicate.
	other := func(d state.Difference) bool {
		return d.Path != "" || d.Want != 0 || !slices.ContainsFunc(latest, func(v record.Version) bool {
			o := v.Object()
			return v.Kind == d.Kind && state.NameOf(o) == d.Name && o.GetGenerateName() == "" && len(o.GetOwnerReferences()) > 0
		})
	}
	// An observedGeneration that the clean runs leave behind is no norm.
	known := func(d state.Difference) bool {
		return b.Habits[generationRule+" "+d.Kind] && strings.HasSuffix(d.Path, "observedGeneration")
	}
	for _, group := range byKind(slices.DeleteFunc(b.Norms[phase.Like()].Compare(b.stateAt(r, at)), known)) {
		what := printable.Slug(group[0].Kind + " " + group[0].Path)
		v := Violation{Cause: string(phase) + "d." + what, Want: "the end state of a clean " + string(phase.Like()), Got: list(group)}
		v.Lapse = Lapse{Kind: WrongState, Phase: phase, Differences: group}
		if phase == record.Running {
			v.Cause, v.Disputed = "restored."+what, "things are not as they were once a given object has gone and come back"
		} else if phase != record.Delete && !slices.ContainsFunc(group, other) {
			v.Disputed = "it keeps an object more than after a clean run, which goes with its owner"
		}
		all = append(all, v)
	}
	return all
}

// unremade says which children the first objects had, and those of the same names lack. It compares no more than that, since a
// subject may rightly use what the first have left.
func (b *Baseline) unremade(r *record.Record, at record.Time) (all []Violation) {
	_, created := r.Span(record.Create)
	first, second := map[string]int{}, map[string]int{}
	for _, child := range b.Children(r, created) {
		if MayBeLeft(r, child, created) == "" {
			first[child.Kind]++
		}
	}
	for _, child := range b.Children(r, at) {
		second[child.Kind]++
	}
	for _, kind := range slices.Sorted(maps.Keys(first)) {
		if second[kind] < first[kind] {
			all = append(all, Violation{
				Cause: "remade." + printable.Slug(kind), Want: fmt.Sprintf("%d of the kind %s, as the first objects had", first[kind], kind),
				Got:   fmt.Sprintf("%d, and %s", second[kind], Standing(r, record.Remake, at)),
				Lapse: Lapse{Kind: WrongState, Phase: record.Remake, Differences: []state.Difference{{Fact: state.Fact{Kind: kind, Name: "*"}, Want: first[kind], Got: second[kind]}}},
			})
		}
	}
	return all
}

// Converged reports whether the present state is near enough to that of the clean runs for the next phase to be compared too.
func (b *Baseline) Converged(r *record.Record, phase record.Phase) bool {
	return r.Trial.Clean() || phase != phase.Like() || !slices.ContainsFunc(b.differences(r, phase, r.End), func(v Violation) bool { return v.Disputed == "" })
}

// lingering returns the texts in a status that would be stale failures once the object is done. A word such as "failed" is enough here
// for a text that is left from before it was.
func (b *Baseline) lingering(r *record.Record, v record.Version) []state.Field {
	e := echoOf(r)
	failures := b.failures(v, e)
	return slices.DeleteFunc(state.Status(v.Object()), func(f state.Field) bool {
		left := func(earlier record.Version) bool {
			return earlier.UID == v.UID && !earlier.Done && slices.Contains(state.Status(earlier.Object()), f)
		}
		shows := slices.Contains(failures, f) || b.news(f, e) && failureWords.MatchString(spaced(f.Value)) && slices.ContainsFunc(r.Versions, left)
		return !f.Text || !strings.Contains(f.Value, lostRace) && (!shows || r.Trial.Clean()) || (state.Norm{Ignore: b.Ignore}).Ignores(f.Path)
	})
}

// leftovers returns what a clean run made for the applied objects and has not removed. What the subject made before they
// were there is its own, and so is a namespace.
func (b *Baseline) leftovers(r *record.Record, at record.Time) []state.Difference {
	earlier := r.Versions[:max(slices.IndexFunc(r.Versions, func(v record.Version) bool { return r.IsApplied(v.UID) }), 0)]
	return slices.DeleteFunc(state.Norm{}.Compare(b.stateAt(r, at)), func(d state.Difference) bool {
		return d.Path != "" || d.Got <= 0 || d.Kind == "Namespace" || slices.ContainsFunc(earlier, func(v record.Version) bool {
			return v.Kind == d.Kind && state.NameOf(v.Object()) == d.Name
		})
	})
}
