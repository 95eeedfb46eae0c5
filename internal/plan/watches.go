package plan

import (
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

const sameResume = "watches that are resumed as in the create"

// watches ends all open watches at once, as a restart of the apiserver does, just as the objects change.
func watches(p *Plan, c cleanRuns) {
	if !c.both(record.Create, func(request record.Request) bool { return request.Verb == "watch" && c.Own.Has(request) }) {
		return
	}
	for _, phase := range c.phases() {
		for _, kind := range []*fault.Kind{fault.Broken, fault.Expired, fault.Initializing} {
			f, afterFiring := inject(kind, scenario.Fault{CutLater: true}, phase, "watches"), step.List{step.CutAll()}
			if kind == fault.Initializing {
				afterFiring = append(afterFiring, step.Refusals.Step())
			}
			var spared string
			if phase != record.Create && kind != fault.Expired { // only what a new list makes of a missed change differs by phase
				spared = sameResume
			}
			p.add(f, c.wholeLife(f, append(afterFiring, step.LiftAll(), step.Watching.Step())), spared)
		}
	}
}
