package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// Norm is what two clean runs agree on.
type Norm struct {
	Want State
	// Loose are the fields, as facts with no value, on which they disagree.
	Loose map[Fact]bool
	// Nameless are the kinds whose objects they name differently.
	Nameless map[string]bool
	// Later has the objects that appear or disappear merely because time passes, with their counts in the longer run.
	Later map[Fact]int
	// Ignore are the paths that the workload leaves out.
	Ignore []string
}

// Learn finds what is stable in the end states of two clean runs, and of one that went on for longer, as a trial may.
func Learn(a, b, later State, ignore []string) Norm {
	n := Norm{Loose: map[Fact]bool{}, Nameless: map[string]bool{}, Later: map[Fact]int{}, Ignore: ignore}
	for _, d := range differences(a, b) {
		if d.Path == "" {
			n.Nameless[d.Kind] = true
		}
	}
	for _, d := range differences(n.view(a), n.view(b)) {
		d.Value = ""
		n.Loose[d.Fact] = true
	}
	for _, d := range differences(n.view(a), n.view(later)) {
		d.Value = ""
		if d.Path == "" {
			n.Later[d.Fact] = d.Got
		} else {
			n.Loose[d.Fact] = true
		}
	}
	n.Want = n.view(a)
	return n
}

// Without returns the norm with some fields, given as facts with no value, left out of the comparison.
func (n Norm) Without(fields []Fact) Norm {
	n.Loose = maps.Clone(n.Loose)
	for _, field := range fields {
		if n.Nameless[field.Kind] {
			field.Name = "*"
		}
		n.Loose[field] = true
	}
	n.Want = n.view(n.Want)
	return n
}

// view is the part of a state that is compared.
func (n Norm) view(s State) State {
	view := State{}
	for fact, count := range s {
		if n.Nameless[fact.Kind] {
			fact.Name = "*"
		}
		field := fact
		field.Value = ""
		if !n.Loose[field] && !n.Ignores(fact.Path) {
			view.Count(fact, count)
		}
	}
	return view
}

// Ignores reports whether the workload leaves a path out.
func (n Norm) Ignores(path string) bool {
	return slices.ContainsFunc(n.Ignore, func(field string) bool { return under(path, field) })
}

// Difference is a fact that holds more or less often than after a clean run.
type Difference struct {
	Fact
	Want, Got int
}

// differences has whole objects first, and then fields in a fixed order.
func differences(want, got State) (all []Difference) {
	facts := maps.Clone(want)
	if facts == nil {
		facts = State{}
	}
	maps.Copy(facts, got)
	for fact := range facts {
		if want[fact] != got[fact] {
			all = append(all, Difference{fact, want[fact], got[fact]})
		}
	}
	slices.SortFunc(all, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(min(len(a.Path), 1), min(len(b.Path), 1)),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Value, b.Value))
	})
	return all
}

// Compare returns how a state differs from the norm. It ignores harmless differences that recovering from a fault may leave.
func (n Norm) Compare(got State) (found []Difference) {
	whole := map[[2]string]bool{}
	got = n.renamed(n.view(got))
	for _, d := range differences(n.Want, got) {
		object := [2]string{d.Kind, d.Name}
		if later, drifts := n.Later[d.Fact]; whole[object] || d.isHarmless() || n.lacksFalseCondition(d, got) || d.OfCall() && d.Got > d.Want || drifts && later == d.Got {
			continue
		}
		whole[object] = d.Path == ""
		found = append(found, d)
	}
	return found
}

// Explain adds, after each field that a state lacks, the value that the state has there instead. Compare may have ignored that value
// as harmless.
func (n Norm) Explain(found []Difference, got State) (all []Difference) {
	others := map[Fact][]Difference{}
	place := func(f Fact) Fact { f.Value = ""; return f }
	for _, d := range differences(n.Want, n.renamed(n.view(got))) {
		if d.Path != "" && d.Got > d.Want && !slices.Contains(found, d) {
			others[place(d.Fact)] = append(others[place(d.Fact)], d)
		}
	}
	for _, d := range found {
		all = append(append(all, d), others[place(d.Fact)]...)
		delete(others, place(d.Fact))
	}
	return all
}

// Unmade returns the effects that a state lacks. Those are the facts that differ from the norm and have not changed since the phase
// before.
func (n Norm) Unmade(got State, before Norm) []Difference {
	start := n.view(before.Want)
	return slices.DeleteFunc(n.Compare(got), func(d Difference) bool {
		return d.Applied || (start[d.Fact]-d.Want)*(d.Got-d.Want) <= 0
	})
}

// String says what is wrong.
func (d Difference) String() string {
	object, field := strings.TrimSpace(d.Kind+" "+d.Name), d.Path+" = "+printable.Cut(d.Value, 200)
	switch {
	case d.Path != "" && d.Got < d.Want:
		return object + " lacks " + field
	case d.Path != "":
		return object + " has " + field
	case d.Got > 0 && d.Want > 0:
		return fmt.Sprintf("there are %d of %s, not %d", d.Got, object, d.Want)
	case d.Got < d.Want:
		return object + " is missing"
	}
	return object + " is still there"
}
