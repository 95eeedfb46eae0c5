package step

import (
	"context"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Watching is reached when the subject has resumed each watch that the fault has ended.
var Watching = &Milestone{Name: "watching", action: record.Resume, wait: func(ctx context.Context, e *env.Env) error {
	return stopUnless(e.AwaitRecovery(ctx, func(r *record.Record) bool { return len(e.Baseline.Unresumed(r)) == 0 }))
}}
