package plan

import (
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// Upgrade is the trial in which the subject takes over the objects that an earlier build has made. Only a sweep that has one plans it.
func Upgrade() Trial {
	f := inject(fault.Upgraded, scenario.Fault{}, record.Running, "base")
	return newTrial(f, slices.Concat(submit(record.Create), step.List{f, step.Quiet.Step()}, recovery()))
}
