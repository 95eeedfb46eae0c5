package plan

import (
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// hour leaves the objects alone for an hour once they are done, to see what the subject's timers do. That needs time to skip.
func hour(p *Plan, c cleanRuns) {
	if c.first.SkipsTime && c.second.SkipsTime {
		f := inject(fault.Hour, scenario.Fault{}, record.Running, "rest")
		p.add(f, append(submit(record.Create), f, step.HourOver.Step()), "")
	}
}
