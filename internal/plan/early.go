package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

const laterCalls = "an early update or deletion under other calls than the first, the second and the last"

// early updates the objects, or deletes them, before they have ever been done. A refused write of the create holds them up until then.
func early(p *Plan, c cleanRuns) {
	first, second := requestsOf(c.first, record.Create, c.Baseline), requestsOf(c.second, record.Create, c.Baseline)
	calls := slices.DeleteFunc(slices.Collect(maps.Keys(first)), func(call record.Call) bool {
		return second[call] == nil || !c.makesEffect(first[call][0])
	})
	// Their order may differ from run to run, and so cannot choose among them.
	slices.SortFunc(calls, func(a, b record.Call) int { return cmp.Compare(a.String(), b.String()) })
	taken := map[string]bool{}
	for i, call := range calls {
		slug, spared := unique(call.Slug(), call.String(), taken), ""
		if i > 1 && i < len(calls)-1 {
			spared = laterCalls
		}
		for _, phase := range c.phases() {
			if phase != record.Update && phase != record.Delete {
				continue
			}
			f := inject(fault.Refused, scenario.FaultOn(call), phase, "early."+slug)
			f.Phase = record.Create
			steps := step.List{f, &step.Submit{Phase: record.Create}, step.Fired.Step(), step.Refusals.Step(), &step.Submit{Phase: phase}, step.Refusals.Step(), step.LiftAll()}
			t := newTrial(f, append(steps, recovery()...))
			t.Phase, t.Spared = phase, spared
			t.Sentence += ", and the objects are " + phase.Past() + " before they are done"
			p.Trials = append(p.Trials, t)
		}
	}
}

// makesEffect reports whether a request is a write for the applied objects, and not to them or about them.
func (c cleanRuns) makesEffect(request record.Request) bool {
	return request.Writes() && !request.OnEvents() && !c.Own.Has(request) && !passedOver(request.Call) && !slices.ContainsFunc(c.first.Applied, request.Names)
}
