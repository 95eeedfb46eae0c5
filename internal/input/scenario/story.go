package scenario

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/record"
)

// story is what a requirement's steps have done so far, against which the next one is checked.
type story struct {
	file *File
	// all are the objects that are given, or that any of the steps applies.
	all []*unstructured.Unstructured
	// made has the objects that are given or have been applied.
	made map[string]bool
	// faults has the effects that are in place, by the fault's name.
	faults                   map[string][]record.Fault
	applied, deleted, killed bool
}

func newStory(f *File, r *Requirement) *story {
	s := &story{file: f, all: slices.Concat(f.Given, r.Applies()), made: map[string]bool{}, faults: map[string][]record.Fault{}}
	for _, o := range f.Given {
		s.made[install.ID(o)] = true
	}
	return s
}

func (s *story) add(step *Step, where place) error {
	here := where.at(step.Key)
	for _, o := range step.Objects {
		if step.Apply == "" && !s.made[install.ID(o)] {
			return here.errorf("the %s %s is not given, and no earlier step applies it", o.GetKind(), o.GetName())
		}
		s.made[install.ID(o)] = true
	}
	s.applied, s.deleted = s.applied || step.Apply != "", s.deleted || step.Delete != ""
	switch {
	case !s.applied && (step.Delete == Applied || step.Patch != nil && step.Of == ""):
		return here.errorf("no earlier step applies an object to %s", step.Key)
	case step.Fault != nil:
		return s.inject(step, here)
	case step.Lift != "":
		return s.lift(step.Lift, here)
	case step.Subject != "":
		s.killed = step.Subject == Kill
	case step.Until != "":
		return s.condition("until", step.Until, where.at("until"))
	case step.Expression() != "":
		return s.condition(step.Key, step.Expression(), here)
	}
	return nil
}

func (s *story) inject(step *Step, here place) error {
	switch f := step.Fault; {
	case step.As == All || step.As != "" && s.faults[step.As] != nil:
		return here.errorf("the name %s is taken", step.As)
	case f.Effect == record.Missing && !slices.ContainsFunc(s.all, f.Object.Matches):
		var names []string
		for _, o := range s.all {
			names = append(names, o.GetKind()+" "+o.GetName())
		}
		return here.at("object").errorf("%s", yamlfile.Unknown("object", string(f.Object), names))
	case f.Effect == record.Missing && slices.Contains(slices.Concat(slices.Collect(maps.Values(s.faults))...), record.Missing):
		return here.errorf("only one object can be missing at a time: lift the other, or leave one out of given")
	case f.Effect == record.Stale && !s.deleted:
		return here.errorf("a stale view is one from the time of a deletion, and no earlier step deletes anything")
	case f.NeedsSubject() && s.killed:
		return here.errorf("%s needs a subject that runs, and an earlier step has killed it", f.Effect)
	}
	s.faults[step.As] = append(s.faults[step.As], step.Fault.Effect)
	return nil
}

func (s *story) lift(name string, here place) error {
	switch {
	case len(s.faults) == 0:
		return here.errorf("no fault is in place to be lifted")
	case name == All:
		clear(s.faults)
	case s.faults[name] == nil:
		return here.errorf("%s", yamlfile.Unknown("fault", name, append(slices.DeleteFunc(slices.Sorted(maps.Keys(s.faults)), func(n string) bool { return n == "" }), All)))
	}
	delete(s.faults, name)
	return nil
}

func (s *story) condition(key, expression string, here place) error {
	c, err := Compile(key, expression)
	switch {
	case err != nil:
		return here.errorf("%v", err)
	case len(c.reads) == 0:
		return here.errorf("%s reads no variable, so it says nothing about the subject", key)
	case c.Reads("done") && s.file.Done == "":
		return here.errorf("the variable done needs the key done at the top of the file, with a condition on object")
	}
	for _, name := range []string{"object", "done", "gone"} {
		if c.Reads(name) && !s.applied {
			return here.errorf("%s is about what has been applied, and no earlier step applies anything", name)
		}
	}
	return nil
}

// Applies returns the objects that a requirement applies, each as it is at first.
func (r Requirement) Applies() (objects []*unstructured.Unstructured) {
	seen := map[string]bool{}
	for _, step := range r.Steps {
		for _, o := range step.Objects {
			if id := install.ID(o); step.Apply != "" && !seen[id] {
				seen[id], objects = true, append(objects, o)
			}
		}
	}
	return objects
}

// Cast returns the objects that are there before the subject starts, and those that it is to act on: the applied ones of custom
// kinds or, if there is none, all. One that is to go missing counts as given, though a step applies it.
func (r Requirement) Cast(f *File) (given, applied []*unstructured.Unstructured) {
	given = slices.Clone(f.Given)
	for _, o := range r.Applies() {
		if slices.ContainsFunc(given, func(other *unstructured.Unstructured) bool { return install.ID(o) == install.ID(other) }) {
			continue
		} else if slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Fault != nil && s.Fault.Object.Matches(o) }) {
			given = append(given, o)
		} else {
			applied = append(applied, o)
		}
	}
	builtIn := func(o *unstructured.Unstructured) bool { return !record.CustomGroup(o.GroupVersionKind().Group) }
	if custom := slices.DeleteFunc(slices.Clone(applied), builtIn); len(custom) > 0 {
		return given, custom
	}
	return given, applied
}

// Reads reports whether a condition of the requirement reads one of the variables.
func (r Requirement) Reads(variables ...string) bool {
	return slices.ContainsFunc(r.Steps, func(step Step) bool {
		c, err := Compile(step.Key, cmp.Or(step.Expression(), "true"))
		return err == nil && slices.ContainsFunc(variables, c.Reads)
	})
}

// Objects returns all that the file gives, or names in a step.
func (f *File) Objects() []*unstructured.Unstructured {
	all := slices.Clone(f.Given)
	for _, r := range f.Requirements {
		for _, step := range r.Steps {
			all = append(all, step.Objects...)
		}
	}
	return all
}
