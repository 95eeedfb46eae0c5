package step

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

const (
	// outageLength is how long an outage lasts where time skips.
	outageLength = 30 * time.Minute
	// realOutageLength outlasts the 26 s after which the Java Operator SDK gives up.
	realOutageLength = time.Minute
)

// OutageOver leaves a lasting fault in place for half an hour, unless the subject shows a false claim or a hot loop before then.
var OutageOver = &Milestone{Name: "outage-over", action: record.Hold, needsFault: true, wait: func(ctx context.Context, e *env.Env) error {
	_, err := e.AwaitLong(ctx, outageLength, e.Timing.Scale(realOutageLength), func(r *record.Record) bool {
		if !r.Reached(e.Phase, r.End) {
			return analysis.HasHotLoop(r)
		}
		unmade, _ := e.Baseline.FalseClaim(r, e.Phase)
		return len(unmade) > 0
	})
	if err != nil {
		return err
	}
	if err := e.CatchUp(ctx); err != nil {
		return err
	}
	return awaitTrueClaim(ctx, e)
}}
