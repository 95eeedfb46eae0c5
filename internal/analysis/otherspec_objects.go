package analysis

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// This file compares the objects after a change of the spec with those of a fresh create.

// SpecComparison is the result for one change.
type SpecComparison struct {
	// Unapplied are the facts that are still as the old spec has them.
	Unapplied []state.Difference
	// Disputed are the differences that may be on purpose, by the reason.
	Disputed map[string][]state.Difference
	// Unclear are facts that have a value which neither spec has given.
	Unclear []state.Difference
	// Undecided, if set, is why nothing can be compared.
	Undecided string
}

// CompareWithFresh compares the objects at the end of a stage that changes them.
func (b *Baseline) CompareWithFresh(r *record.Record, s SpecStage) (c SpecComparison) {
	fresh, _ := b.SpecStage(r, record.CreateOther)
	sample, _ := r.Step(record.Spec, record.CreateSample)
	norm, change := b.Norms[record.Create], b.freshStates(r)
	change.Before, change.After, change.Back = b.specState(r, s.Since), b.specState(r, s.Ended), s.Back
	wanted, wantedAt := change.Other, fresh.Ended
	if change.Back {
		wanted, wantedAt = change.Sample, sample.Ended
	}
	switch {
	case !change.Back && !fresh.Works():
		c.Undecided = "a fresh create of this spec does not get done"
	case len(b.Children(r, wantedAt)) == 0 && len(b.Children(r, s.Since)) > 0: // as with a switch that pauses the subject
		c.Undecided = "a fresh create of this spec makes nothing"
	case !norm.SameSpec(wanted, change.After):
		c.Undecided = "a fresh create gets other defaults in its spec"
	default:
		found := norm.Deviations(change)
		c.Unclear, c.Disputed = found.Unclear, map[string][]state.Difference{}
		for _, d := range found.Unapplied {
			if why := b.mayBeOnPurpose(r, s, d, change); why != "" {
				c.Disputed[why] = append(c.Disputed[why], d)
			} else {
				c.Unapplied = append(c.Unapplied, d)
			}
		}
		if len(found.Lost) > 0 {
			c.Disputed["after a change of the spec, an object lacks what fresh creates of both specs have"] = found.Lost
		}
	}
	return c
}

// freshStates returns a change with the states of the trial's two creates.
func (b *Baseline) freshStates(r *record.Record) state.Change {
	other, _ := r.Step(record.Spec, record.CreateOther)
	sample, _ := r.Step(record.Spec, record.CreateSample)
	return state.Change{Other: b.specState(r, other.Ended), Sample: b.specState(r, sample.Ended)}
}

// specState is the state at a moment, without a given object that the trial itself changes.
func (b *Baseline) specState(r *record.Record, at record.Time) state.State {
	s, changed := b.stateAt(r, at), r.OtherSpec().Object
	maps.DeleteFunc(s, func(f state.Fact, _ int) bool {
		return !f.Applied && f.Kind == changed.Kind && f.Name == changed.Target()
	})
	return s
}

// ChangesNothing reports whether a fresh create of the other spec has given the same objects as one of the sample.
func (b *Baseline) ChangesNothing(r *record.Record) bool {
	fresh, _ := b.SpecStage(r, record.CreateOther)
	sample, _ := b.SpecStage(r, record.CreateSample)
	if !fresh.Works() || !sample.Works() {
		return false
	}
	change := b.freshStates(r)
	change.Before, change.After = change.Sample, change.Sample
	found := b.Norms[record.Create].Deviations(change)
	return len(found.Unapplied)+len(found.Unclear) == 0
}

// HoldsData reports whether the loss of an object of a resource may be the loss of data.
func HoldsData(resource string) bool {
	return slices.Contains([]string{"persistentvolumeclaims", "persistentvolumes", "secrets", "statefulsets.apps", "namespaces"}, resource)
}

// mayBeOnPurpose says why careful maintainers may leave a fact as the old spec has it, if they may.
func (b *Baseline) mayBeOnPurpose(r *record.Record, s SpecStage, d state.Difference, change state.Change) string {
	before := r.Latest(s.Since)
	if !slices.ContainsFunc(s.Objects, func(v record.Version) bool { return !isFinished(before[v.UID]) }) {
		return "it ignores a change to the spec of an object that has finished"
	}
	children := b.Children(r, s.Ended)
	is := func(v record.Version) bool {
		return v.Kind == d.Kind && (d.Name == "*" || state.NameOf(v.Object()) == d.Name)
	}
	i, isExtra := slices.IndexFunc(children, is), d.Path == "" && d.Got > d.Want
	switch {
	case i < 0:
		return ""
	case MayBeLeft(r, children[i], s.Ended) != "" || MayBeOneOff(children[i]):
		return "after a change of the spec, it keeps a child that stands for one piece of work"
	case isExtra && HoldsData(children[i].Resource):
		return "it keeps an object that may hold data, though the spec no longer asks for it"
	case isExtra && change.Replaces(d.Kind):
		return "after a change of the spec, it keeps the old version of a child beside the new one"
	case isBookkeeping(d.Fact, change):
		return "after a change of the spec, a child has a label or an annotation of the subject's own that a fresh one lacks"
	}
	return ""
}

// leastPart is the length below which one value could be a part of another by chance.
const leastPart = 4

// isBookkeeping reports whether a fact is a label or an annotation that the spec does not ask for. Either its value does not come from
// a spec, as with a hash, or it tells apart siblings whose number has changed, as an index does. A value comes from a spec if the spec
// has it, or if it and a changed field contain one another, as the label 1.2.3 and the image shop:1.2.3 do.
func isBookkeeping(f state.Fact, change state.Change) bool {
	if !strings.HasPrefix(f.Path, "metadata.labels") && !strings.HasPrefix(f.Path, "metadata.annotations") {
		return false
	}
	if siblings := (state.Fact{Kind: f.Kind, Name: f.Name}); min(change.Before[siblings], change.After[siblings]) > 0 && change.Before[siblings] != change.After[siblings] {
		return true
	}
	for _, s := range []state.State{change.Sample, change.Other} {
		for asked := range s {
			isChanged := change.Sample[asked] != change.Other[asked]
			isPart := min(len(asked.Value), len(f.Value)) >= leastPart && (strings.Contains(asked.Value, f.Value) || strings.Contains(f.Value, asked.Value))
			if asked.Applied && !strings.HasPrefix(asked.Path, "status") && (asked.Value == f.Value || isChanged && isPart && len(f.Value) <= validation.LabelValueMaxLength) {
				return false
			}
		}
	}
	return true
}

// Remark returns a condition that the objects have at the end of a stage, and that no fresh create has shown. It may say why a change
// has not been applied, as RestartRequired would.
func (b *Baseline) Remark(r *record.Record, s SpecStage) (_ state.Field, ok bool) {
	fresh, _ := b.SpecStage(r, record.CreateOther)
	for _, v := range s.Objects {
		for _, f := range state.Status(v.Object()) {
			inFresh := func(other record.Version) bool { return slices.Contains(state.Status(other.Object()), f) }
			if conditionPath.MatchString(f.Path) && b.isUnusual(f, FaultSignature{}) && !slices.ContainsFunc(fresh.Objects, inFresh) {
				return f, true
			}
		}
	}
	return state.Field{}, false
}

// StaleFailure returns a failure of the stage ChangeToOther that a status still shows at the end of the stage ChangeBack.
func (b *Baseline) StaleFailure(change, back SpecStage) (_ state.Field, ok bool) {
	for _, f := range back.Failures {
		if slices.Contains(change.Failures, f) && !(state.Norm{Ignore: b.Ignore}).Ignores(f.Path) {
			return f, true
		}
	}
	return state.Field{}, false
}

// BeingRemoved reports whether an object is still there that has been deleted, or whose owners have.
func BeingRemoved(r *record.Record) bool {
	eventual := changed(r, r.End)
	for uid, v := range r.Latest(r.End) {
		if !v.Gone && eventual[uid].IsDeleting() {
			return true
		}
	}
	return false
}
