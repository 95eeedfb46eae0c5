package step

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// skippingRest is how long Rest lasts where time skips.
const skippingRest = 5 * time.Minute

// Rest leaves the subject alone for a while, to see what it does periodically.
var Rest = &Milestone{Name: "rest", action: record.Rest, wait: func(ctx context.Context, e *env.Env) error {
	_, err := e.AwaitLong(ctx, skippingRest, e.Baseline.Quiet+e.Baseline.Hold, func(*record.Record) bool { return false })
	return err
}}
