package plan

import (
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// restart restarts the subject once the objects are done. The rest before that shows what its timers change anyway.
func restart(p *Plan, _ cleanRuns) {
	f := inject(fault.Restarted, scenario.Fault{}, record.Running, "subject")
	p.add(f, slices.Concat(submit(record.Create), step.List{step.Rest.Step(), f}, await(step.Quiet, step.Done)), "")
}
