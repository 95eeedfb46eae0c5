package plan

import (
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// longName creates the objects, the last with the longest name that is valid.
func longName(p *Plan, _ cleanRuns) {
	f := inject(fault.LongName, scenario.Fault{}, record.Running, "name")
	p.add(f, step.List{&step.Submit{Phase: step.GivenOnly}, f}, "")
}
