package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

const (
	neverStale = "a stale view, since the subject asks only for the present one"
	// remakeLag is long enough for the objects to be deleted and made again before the subject sees either.
	remakeLag = 3 * time.Second
	// remakeCost is about how long such a trial takes.
	remakeCost = 14 * time.Second
)

// remakes makes the objects again while the subject's view of one kind is behind: an applied one, or that of a child.
func remakes(p *Plan, c cleanRuns) {
	if !slices.Contains(c.phases(), record.Delete) {
		return
	}
	_, created := c.first.Span(record.Create)
	isApplied := map[string]bool{}
	for _, child := range c.Children(c.first, created) {
		isApplied[child.Resource] = false
	}
	for _, object := range c.first.Applied {
		isApplied[object.Resource] = true
	}
	destroys, taken := c.both(record.Delete, func(request record.Request) bool { return request.Removes() && !c.Own.Has(request) }), map[string]bool{}
	for _, resource := range slices.Sorted(maps.Keys(isApplied)) {
		watch, list := record.Call{Verb: "watch", Resource: resource}, record.Call{Verb: "list", Resource: resource}
		if !c.both("", func(request record.Request) bool { return request.Call == watch }) {
			continue
		}
		p.Trials = append(p.Trials, laggingRemake(watch, unique(watch.Slug(), watch.String(), taken)))
		switch {
		case !isApplied[resource] || !destroys:
		case c.both("", func(request record.Request) bool { return request.Call == list && request.AnyVersion }):
			f := inject(fault.Stale, scenario.FaultOn(list), record.Remake, unique(list.Slug(), list.String(), taken))
			p.add(f, slices.Concat(submit(record.Create), submit(record.Delete), submit(record.Remake), step.List{f, step.LiftAll()}, recovery()), "")
		default:
			p.drop(neverStale, 1)
		}
	}
}

func laggingRemake(watch record.Call, slug string) Trial {
	spec := scenario.FaultOn(watch)
	spec.By = scenario.Seconds(remakeLag)
	f := inject(fault.Delayed, spec, record.Remake, slug)
	t := newTrial(f, slices.Concat(
		submit(record.Create), step.List{f, &step.Submit{Phase: record.Delete}, step.Done.Step(), &step.Submit{Phase: record.Remake}}, recovery()))
	t.Cost = remakeCost
	return t
}
