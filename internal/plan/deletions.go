package plan

import (
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// deletions deletes the objects in the foreground, and while the subject is down.
func deletions(p *Plan, c cleanRuns) {
	if !slices.Contains(c.phases(), record.Delete) {
		return
	}
	var life step.List
	for _, phase := range c.phases()[:len(c.phases())-1] {
		life = append(life, submit(phase)...)
	}
	deleteUnder := func(f *step.Inject, meanwhile *step.Milestone) {
		p.add(f, slices.Concat(life, step.List{f, &step.Submit{Phase: record.Delete}, meanwhile.Step(), step.LiftAll()}, recovery()), "")
	}
	deleteUnder(inject(fault.Foreground, scenario.Fault{}, record.Delete, "foreground"), step.Collected)
	deleteUnder(inject(fault.Down, scenario.Fault{}, record.Delete, "subject"), step.Refusals)
}
