package step

import (
	"context"

	"github.com/telltale/telltale/internal/trial/env"
)

// Refusals leaves a fault that turns lists away in place for long enough that the subject's informers have met it.
var Refusals = &Milestone{Name: "refusals", action: "refusals", needsFault: true, wait: func(ctx context.Context, e *env.Env) error {
	return e.Pause(ctx, 2*e.Baseline.Quiet)
}}
