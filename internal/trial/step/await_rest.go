package step

import (
	"context"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Rest leaves the subject alone, to see whether it comes to rest. A clean run waits for the whole time, and a run with a fault only
// while the subject's work goes on.
var Rest = &Milestone{Name: "rest", action: record.Rest, wait: func(ctx context.Context, e *env.Env) error {
	b, began := e.Baseline, e.Record.End
	_, err := e.Await(ctx, b.Quiet+b.Hold, func(r *record.Record) bool { return !r.Clean() && r.End-max(began, b.LastWork(r)) >= b.Hold/5 })
	return err
}}
