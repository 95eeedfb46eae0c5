package step

import (
	"context"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// SteadyStatus is for a workload that has no done. It is reached when one could be chosen, and the same one for a while: a short
// while if it follows a convention.
var SteadyStatus = &Milestone{Name: "steady-status", action: record.Observe, wait: func(ctx context.Context, e *env.Env) error {
	b := e.Baseline
	var last analysis.Choice
	var since record.Time
	steady, err := e.Expect(ctx, b.Recover, func(r *record.Record) bool {
		choice, ok := analysis.ChooseDone(r)
		if choice != last {
			last, since = choice, r.End
		}
		// Where a permission is missing, the status that it settles on may be where it is stuck.
		return ok && (choice.Plain && r.End-since >= b.Quiet || r.End-since >= b.Linger && e.DeniedAt() == 0)
	})
	// A status that keeps changing may still have something in common with the other run's.
	if steady || err != nil || last.Done != "" && e.DeniedAt() == 0 {
		return err
	}
	return e.Stuck("with no fault at work, the objects did not seem to be done within %s, and the workload has no done to say otherwise: %s",
		b.Recover, analysis.Unsettled(e.Record))
}}
