package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// At the level core, the child with the most pods gets every fault on pods, and this many children in all get Unready.
const unreadyAtCore = 3

// pods has the pods of each child fail, and one of them deleted, once the objects are done. A trial in which they fail begins by keeping
// them Pending, which shows whether the subject waits for them.
func pods(p *Plan, c cleanRuns) {
	for i, child := range c.childrenWithPods(p) {
		spec := scenario.Fault{Object: scenario.Pattern(child.Kind + " " + cmp.Or(child.Name, "*"))}
		slug := p.slugOf(child.Kind, child.Name)
		for _, kind := range []*fault.Kind{fault.Unready, fault.PodDeleted, fault.CrashLooping, fault.Pending} {
			f := inject(kind, spec, record.Running, slug)
			before, during := submit(record.Create), step.List{f}
			if kind.FailsPods {
				before = slices.Concat(step.List{inject(fault.Pending, spec, record.Create, slug), &step.Submit{Phase: record.Create}},
					step.List{step.PodsMissed.Step(), step.LiftAll()}, await(step.Done, step.Quiet))
				during = append(during, step.PodsMissed.Step(), step.LiftAll())
			} else if child.Kind == "Pod" { // the planner children deletes it
				continue
			}
			var spared string
			if i >= unreadyAtCore || i > 0 && kind != fault.Unready {
				spared = "the pods of further children"
			}
			p.add(f, slices.Concat(before, await(step.PodsSettled), during, await(step.PodsSettled), recovery()), spared)
		}
	}
}

// childrenWithPods names the children whose pods are all Ready once each clean run's create has settled. Those with more pods come first.
func (c cleanRuns) childrenWithPods(p *Plan) (children []record.Ref) {
	first, firstAt := c.childrenByName(c.first)
	_, secondAt := c.childrenByName(c.second)
	refOf := func(key string) record.Ref { return record.Ref{Kind: first[key].Kind, Name: c.nameOf(first[key])} }
	ready := func(r *record.Record, child record.Ref, at record.Time) int {
		all := analysis.PodsOf(r, child, at)
		if slices.ContainsFunc(all, func(pod record.Version) bool { return !analysis.PodIsReady(pod) }) {
			return 0
		}
		return len(all)
	}
	maps.DeleteFunc(first, func(key string, child record.Version) bool {
		return ready(c.first, refOf(key), firstAt) == 0 || ready(c.second, refOf(key), secondAt) == 0 || analysis.MayBeLeft(c.first, child, firstAt) != ""
	})
	for _, key := range samples(slices.Collect(maps.Keys(first)), c.first.Applied) {
		children = append(children, refOf(key))
	}
	p.drop(alikeObjects, len(first)-len(children))
	slices.SortStableFunc(children, func(a, b record.Ref) int { return ready(c.first, b, firstAt) - ready(c.first, a, firstAt) })
	return children
}
