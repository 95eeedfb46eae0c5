package state

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Change has the states by which a change between the sample and another spec is judged.
type Change struct {
	// Sample and Other are what fresh creates of the two have given in the trial.
	Sample, Other State
	// Before and After are the states around the change.
	Before, After State
	// Back says that it goes from the other spec to the sample.
	Back bool
}

// Replaces reports whether each of the two specs has an object of a kind that the other lacks, as when a name has a hash of the spec in it.
func (c Change) Replaces(kind string) bool {
	var more, fewer bool
	for _, d := range differences(c.Sample, c.Other) {
		if d.Path == "" && d.Kind == kind {
			more, fewer = more || d.Got > d.Want, fewer || d.Got < d.Want
		}
	}
	return more && fewer
}

// Deviations are the facts in which the state after a change is not that of a fresh create.
type Deviations struct {
	// Unapplied are still as the old spec has them. Two fresh creates of that spec agree on them, or one lacks them, so they are not random.
	Unapplied []Difference
	// Lost are facts that both specs have.
	Lost []Difference
	// Unclear have a value that neither spec has given. It may be a password, an address or a hash, which differs every time.
	Unclear []Difference
}

// Deviations compares the state after a change with a fresh create. n is the norm of a clean create of the sample. Statuses and calls
// are not compared, since they depend on history.
func (n Norm) Deviations(c Change) (found Deviations) {
	usual, sample, other, before, after := effects(n.Want), effects(n.view(c.Sample)), effects(n.view(c.Other)), effects(n.view(c.Before)), effects(n.view(c.After))
	from, to := usual, other
	if c.Back {
		from, to = other, usual
	}
	unknown := map[Fact]bool{}
	for fact, count := range after {
		if count > 0 && usual[fact] <= 0 && other[fact] <= 0 {
			unknown[fact.outline()] = true
		}
	}
	for _, d := range differences(to, after) {
		object := Fact{Kind: d.Kind, Name: d.Name}
		_, drifts := n.Later[object]
		switch old := from[d.Fact]; {
		case drifts || sample[d.Fact] != usual[d.Fact] || before[d.Fact] != old:
		case d.Path != "" && after[object] != to[object]: // the whole object is reported
		case d.isDefaultForImage(from, to):
		case d.Got < d.Want && unknown[d.outline()]:
			found.Unclear = append(found.Unclear, d)
		case (old-d.Want)*(d.Got-d.Want) > 0:
			found.Unapplied = append(found.Unapplied, d)
		case d.Got < d.Want:
			found.Lost = append(found.Lost, d)
		}
	}
	return found
}

// SameSpec reports whether the applied objects have the same specs in two states. A webhook or the subject may fill in other defaults
// in a create than in an update. An empty value counts as none, since a subject that writes the whole object may drop it.
func (n Norm) SameSpec(a, b State) bool {
	return !slices.ContainsFunc(differences(n.view(a), n.view(b)), func(d Difference) bool {
		return d.Applied && under(d.Path, "spec") && !slices.Contains([]string{"", "0", "false"}, d.Value)
	})
}

// effects returns the facts of a state that a spec decides.
func effects(s State) State {
	s = maps.Clone(s)
	maps.DeleteFunc(s, func(f Fact, _ int) bool { return f.Applied || f.OfCall() || under(f.Path, "status") })
	return s
}

var itemLabel = regexp.MustCompile(`\[[^\]]*\]`)

// outline is a fact without all that may be random in it: its value, the names of the items in its path, and the name of a whole object.
func (f Fact) outline() Fact {
	if f.Path == "" {
		f.Name = ""
	}
	f.Path, f.Value = itemLabel.ReplaceAllString(f.Path, "[]"), ""
	return f
}

// isDefaultForImage reports whether the fact is the pull policy of an image that the change replaces. The apiserver chooses that
// policy by the tag of the first image, and keeps it.
func (f Fact) isDefaultForImage(from, to State) bool {
	container, isPolicy := strings.CutSuffix(f.Path, ".imagePullPolicy")
	return isPolicy && slices.ContainsFunc(differences(from, to), func(d Difference) bool {
		return d.Kind == f.Kind && d.Name == f.Name && d.Path == container+".image"
	})
}
