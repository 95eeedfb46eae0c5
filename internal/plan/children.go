package plan

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// children deletes and changes each child, once the objects are done. Where names do not repeat from run to run, one child stands for its kind.
func children(p *Plan, c cleanRuns) {
	first, at := c.childrenByName(c.first)
	second, _ := c.childrenByName(c.second)
	maps.DeleteFunc(first, func(key string, child record.Version) bool {
		why := analysis.MayBeLeft(c.first, child, at)
		if c.Recurring[child.Kind] {
			why = "children of a kind that the subject keeps making"
		}
		if why != "" {
			p.drop(why, 1)
		}
		return why != "" || second[key].Kind == ""
	})
	chosen := samples(slices.Collect(maps.Keys(first)), c.first.Applied)
	p.drop(alikeObjects, len(first)-len(chosen))
	try := func(f *step.Inject, spared string) {
		p.add(f, slices.Concat(submit(record.Create), step.List{f, step.Repaired.Step()}, recovery()), spared)
	}
	for _, key := range chosen {
		child := first[key]
		name := c.nameOf(child)
		spec, slug := scenario.Fault{Object: scenario.Pattern(child.Kind + " " + cmp.Or(name, "*"))}, p.slugOf(child.Kind, name)
		try(inject(fault.Deleted, spec, record.Running, slug), "")
		if child.Namespace != "" && metav1.GetControllerOf(child.Object()) != nil {
			f := inject(fault.Foreign, spec, record.Running, slug)
			p.add(f, append(submit(record.Create), f), onlyStrict)
		}
		spec.Field = analysis.Changeable(child, second[key])
		if spec.Field != "" {
			try(inject(fault.Changed, spec, record.Running, slug), onlyStrict)
		}
	}
}

// childrenByName returns the children in the cluster when a run's create has settled, and that moment.
func (c cleanRuns) childrenByName(r *record.Record) (map[string]record.Version, record.Time) {
	settled, _ := r.Step(record.Create, record.Settle)
	byName := map[string]record.Version{}
	for _, child := range slices.Backward(c.Children(r, settled.Ended)) {
		if child.Resource != "" {
			byName[child.Kind+" "+c.nameOf(child)] = child
		}
	}
	return byName, settled.Ended
}

// nameOf is empty for a child whose name differs from run to run.
func (c cleanRuns) nameOf(child record.Version) string {
	if c.Norms[record.Create].Nameless[child.Kind] {
		return ""
	}
	return state.NameOf(child.Object())
}
