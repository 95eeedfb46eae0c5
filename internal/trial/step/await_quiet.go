package step

import (
	"context"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Quiet is reached when the subject has stopped calling for the objects, or shows that it will not stop. A clean run waits longer,
// to see every call.
var Quiet = &Milestone{Name: "quiet", action: record.Settle, wait: func(ctx context.Context, e *env.Env) error {
	b, began := e.Baseline, e.Record.End
	silence := b.Quiet / 6
	if e.Record.Clean() {
		silence = b.Quiet
	} else if e.Record.Fault.Fired > 0 {
		silence += e.Record.Fault.Lag
	}
	if _, err := e.Await(ctx, 3*silence, func(r *record.Record) bool { return r.End-max(began, b.LastWork(r)) >= silence }); err != nil {
		return err
	}
	return e.Recorder.CatchUpOnObjects(ctx)
}}
