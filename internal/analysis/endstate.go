package analysis

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// EndState is how the state in which a phase ends differs from that of the clean runs. Each list has one group of differences for each kind.
type EndState struct {
	// StaleFailure is a failure that the status of the object StaleIn still shows, although it is done.
	StaleFailure state.Field
	StaleIn      record.Ref
	// Differences are from the end state of the clean runs.
	Differences [][]state.Difference
	// NotRemade counts the children that the first objects had, and that those which were made again lack.
	NotRemade []state.Difference
	// NotRestored is what a deleted child lacks now that it has been made again.
	NotRestored []state.Difference
	// Leftovers are what a deletion with no fault has left behind.
	Leftovers [][]state.Difference
}

// AsExpected reports whether nothing differs.
func (e EndState) AsExpected() bool {
	return e.StaleFailure.Path == "" && len(e.Differences)+len(e.NotRemade)+len(e.NotRestored)+len(e.Leftovers) == 0
}

// EndStateAt compares the state of a phase at a moment.
func (b *Baseline) EndStateAt(r *record.Record, phase record.Phase, at record.Time) (end EndState) {
	latest := r.Latest(at)
	for _, applied := range r.AppliedIn(phase) {
		v := latest[applied.UID]
		if stale := b.staleTexts(r, v); v.Done && !v.Gone && len(stale) > 0 {
			end.StaleFailure, end.StaleIn = stale[0], v.Ref
			break
		}
	}
	switch {
	case r.Fault.HitsChild:
		end.NotRestored = b.notRestored(r, at)
	case phase == record.Remake:
		end.NotRemade = b.notRemade(r, at)
	case !r.Clean():
		end.Differences = b.differences(r, phase, at)
	case phase == record.Delete:
		end.Leftovers = byKind(b.leftovers(r, at))
	}
	return end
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

func (b *Baseline) differences(r *record.Record, phase record.Phase, at record.Time) [][]state.Difference {
	// An observedGeneration that is out of date in the clean runs is not compared.
	known := func(d state.Difference) bool {
		return b.StaleGeneration[d.Kind] && strings.HasSuffix(d.Path, "observedGeneration")
	}
	return byKind(slices.DeleteFunc(b.whereFinished(r, at, whereCutShort(r, phase, b.Norms[phase.Like()].Compare(b.stateAt(r, at)))), known))
}

// whereFinished drops the differences in a child's field that follows the work, as a list of running pods does, once the applied objects
// have finished. Such a field changes in a clean create too, has had the expected value earlier, and keeps whichever it had when the work ended.
func (b *Baseline) whereFinished(r *record.Record, at record.Time, differences []state.Difference) []state.Difference {
	if len(differences) == 0 || !allFinished(r, at) {
		return differences
	}
	earlier := state.State{}
	for _, v := range r.Until(at) {
		if !r.IsApplied(v.UID) {
			earlier.Add(v.Object(), state.Plain, 1)
		}
	}
	field := func(d state.Difference) state.Fact { return state.Fact{Kind: d.Kind, Name: d.Name, Path: d.Path} }
	passed := map[state.Fact]bool{}
	for _, d := range differences {
		if b.Rewritten[field(d)] && d.Want > d.Got && earlier[d.Fact] > 0 {
			passed[field(d)] = true
		}
	}
	return slices.DeleteFunc(differences, func(d state.Difference) bool { return passed[field(d)] })
}

// learnRewritten notes the fields that change during a clean create.
func (b *Baseline) learnRewritten(clean *record.Record) {
	began, ended := clean.Span(record.Create)
	for before, after := range changesIn(clean, record.Period{From: began, To: ended}) {
		if before.UID != "" && !clean.IsApplied(after.UID) {
			for _, field := range state.Changed(before.Object(), after.Object()) {
				b.Rewritten[field] = true
			}
		}
	}
}

// OnlyEarlierAttempts reports whether all differences are extra objects that the subject has named itself, and that go with their
// owner. An extra object with a generated name is a duplicate, and after a deletion any object is a leftover.
func OnlyEarlierAttempts(r *record.Record, phase record.Phase, at record.Time, differences []state.Difference) bool {
	latest := slices.Collect(maps.Values(r.Latest(at)))
	return phase != record.Delete && !slices.ContainsFunc(differences, func(d state.Difference) bool {
		return d.Path != "" || d.Want != 0 || !slices.ContainsFunc(latest, func(v record.Version) bool {
			o := v.Object()
			return v.Kind == d.Kind && state.NameOf(o) == d.Name && o.GetGenerateName() == "" && len(o.GetOwnerReferences()) > 0
		})
	})
}

// notRemade returns the children that the first objects had and that the new objects of the same names lack. It compares nothing
// else, because a subject may reuse what the first objects left behind.
func (b *Baseline) notRemade(r *record.Record, at record.Time) (all []state.Difference) {
	_, created := r.Span(record.Create)
	first, second := map[string]int{}, map[string]int{}
	for _, child := range b.Children(r, created) {
		if MayBeLeft(r, child, created) == "" && !MayBeOneOff(child) && !b.Recurring[child.Kind] {
			first[child.Kind]++
		}
	}
	for _, child := range b.Children(r, at) {
		second[child.Kind]++
	}
	for _, kind := range slices.Sorted(maps.Keys(first)) {
		if second[kind] < first[kind] {
			all = append(all, state.Difference{Fact: state.Fact{Kind: kind, Name: "*"}, Want: first[kind], Got: second[kind]})
		}
	}
	return all
}

// Converged reports whether the present state is near enough to that of the clean runs for the next phase to be compared too.
func (b *Baseline) Converged(r *record.Record, phase record.Phase) bool {
	return r.Clean() || phase != phase.Like() || !slices.ContainsFunc(b.differences(r, phase, r.End), func(group []state.Difference) bool {
		return !OnlyEarlierAttempts(r, phase, r.End, group)
	})
}

// leftovers returns what a clean run made for the applied objects and did not remove. Namespaces do not count, nor does anything
// that the subject made before the objects were applied.
func (b *Baseline) leftovers(r *record.Record, at record.Time) []state.Difference {
	earlier := r.Versions[:max(slices.IndexFunc(r.Versions, func(v record.Version) bool { return r.IsApplied(v.UID) }), 0)]
	return slices.DeleteFunc(state.Norm{}.Compare(b.stateAt(r, at)), func(d state.Difference) bool {
		return d.Path != "" || d.Got <= 0 || d.Kind == "Namespace" || slices.ContainsFunc(earlier, func(v record.Version) bool {
			return v.Kind == d.Kind && state.NameOf(v.Object()) == d.Name
		})
	})
}

// notRestored returns the content that a deleted child had in every clean run, and that its successor of the same name lacks.
func (b *Baseline) notRestored(r *record.Record, at record.Time) []state.Difference {
	victim := r.Latest(at)[r.Fault.Victim.UID]
	if !victim.Gone {
		return nil
	}
	name := state.NameOf(victim.Object())
	return slices.DeleteFunc(b.Norms[record.Create].Compare(b.stateAt(r, at)), func(d state.Difference) bool {
		top, _, _ := strings.Cut(d.Path, ".")
		return d.Kind != victim.Kind || d.Name != name || d.Got > d.Want || slices.Contains([]string{"", "metadata", "status"}, top)
	})
}

// KeptOnPurpose reports whether leftovers look meant: they hold the user's data and have no owner, or they are on a service from which
// the subject never removes any of their kind.
func (b *Baseline) KeptOnPurpose(r *record.Record, at record.Time, left []state.Difference) bool {
	for _, v := range changed(r, at) {
		if v.Gone || v.Kind != left[0].Kind || !v.Inferred && !slices.ContainsFunc(left, func(d state.Difference) bool { return d.Name == state.NameOf(v.Object()) }) {
			continue
		}
		holdsData := slices.Contains([]string{"secrets", "persistentvolumeclaims", "persistentvolumes"}, v.Resource)
		if v.Inferred && b.Removes[v.Kind] || !v.Inferred && (!holdsData || len(v.Object().GetOwnerReferences()) > 0) {
			return false
		}
	}
	return true
}

// HeldGiven returns the given objects on which the subject has put a finalizer that is still there at a moment. It leaves out those
// that are rightly held, because the spec of another given object, which stays, names them.
func HeldGiven(r *record.Record, at record.Time) (held []record.Version) {
	latest := r.Latest(at)
	for _, original := range r.Originals {
		v := latest[original.UID]
		added := slices.ContainsFunc(v.Object().GetFinalizers(), func(finalizer string) bool {
			return !record.KubernetesRemoves(finalizer) && !slices.Contains(original.Object().GetFinalizers(), finalizer)
		})
		if added && !v.Gone && r.IsGiven(v.UID) {
			held = append(held, v)
		}
	}
	staying := slices.DeleteFunc(slices.Clone(r.Given), func(given record.Ref) bool {
		return latest[given.UID].Gone || slices.ContainsFunc(held, func(v record.Version) bool { return v.UID == given.UID })
	})
	for i := 0; i < len(staying); i++ { // an object that is rightly held stays too, and keeps what it names
		held = slices.DeleteFunc(held, func(v record.Version) bool {
			inUse := state.SpecHas(latest[staying[i].UID].Object(), v.Name)
			if inUse {
				staying = append(staying, v.Ref)
			}
			return inUse
		})
	}
	return held
}

// OnlyOtherWords reports whether each difference is a status field that has one plain word in place of another, as "Updated" for
// "Created". Such a word may say how the object got where it is.
func (b *Baseline) OnlyOtherWords(r *record.Record, phase record.Phase, at record.Time, differences []state.Difference) bool {
	both := b.Norms[phase.Like()].Explain(differences, b.stateAt(r, at))
	return len(both) == 2*len(differences) && !slices.ContainsFunc(both, func(d state.Difference) bool {
		_, err := strconv.ParseBool(d.Value)
		return !d.Applied || !strings.HasPrefix(d.Path, "status") || !oneWord.MatchString(d.Value) || err == nil
	})
}
