package plan

import (
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// dependencies has each given object that the subject reads go missing: from the start, once the objects are done, and before their deletion.
func dependencies(p *Plan, c cleanRuns) {
	read := map[string]record.Ref{}
	for _, given := range c.first.Given {
		given.UID = ""
		if c.reads(given) {
			read[given.Resource+" "+given.Target()] = given
		}
	}
	chosen := samples(slices.Collect(maps.Keys(read)), c.first.Applied)
	p.drop(alikeObjects, 3*(len(read)-len(chosen)))
	for _, key := range chosen {
		object := read[key]
		spec, slug := scenario.Fault{Object: scenario.Pattern(object.String())}, p.slugOf(object.Kind, object.Target())
		f := inject(fault.Missing, spec, record.Create, slug)
		p.add(f, c.wholeLife(f, holdAndLift()), "")
		if c.usesUp(object) {
			continue
		}
		f = inject(fault.Missing, spec, record.Running, slug)
		p.add(f, slices.Concat(submit(record.Create), step.List{f}, holdAndLift(), recovery()), "")
		if slices.Contains(c.phases(), record.Delete) {
			f = inject(fault.Missing, spec, record.Delete, slug)
			p.add(f, c.wholeLife(f, holdAndLift()), "")
		}
	}
}

// reads reports whether the subject reads a given object, and could run without it.
func (c cleanRuns) reads(given record.Ref) bool {
	given.UID = ""
	// Without one of these there would be no objects, or no subject.
	essential := given.Resource == "namespaces" || given.Kind == "CustomResourceDefinition" || slices.Contains(c.first.Needed, given)
	return !essential && c.both("", func(request record.Request) bool {
		return request.Resource == given.Resource && (request.IsListOrWatch() || request.Verb == "get" && request.Target == given.Target())
	})
}

// usesUp reports whether the subject itself deletes a given object before the applied ones are deleted.
func (c cleanRuns) usesUp(given record.Ref) bool {
	deleted, _ := c.first.Span(record.Delete)
	return slices.ContainsFunc(c.first.Until(deleted), func(v record.Version) bool {
		return v.IsDeleting() && v.Resource == given.Resource && v.Target() == given.Target()
	})
}
