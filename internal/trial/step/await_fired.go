package step

import (
	"context"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Fired is reached when the fault has hit. The trial stops once the subject has come to rest without making the call.
var Fired = &Milestone{Name: "fired", action: "fire", needsFault: true, wait: func(ctx context.Context, e *env.Env) error {
	b, fired := e.Baseline, func(r *record.Record) bool { return r.Fault.Fired > 0 }
	met, err := e.AwaitRecovery(ctx, func(r *record.Record) bool { return fired(r) || phaseHasEnded(e) })
	if err != nil {
		return err
	}
	if !met {
		return phaseDidNotEnd(e)
	}
	patience := b.Quiet
	if e.Record.Fault.Own { // the subject makes such a call in its own time
		patience += b.Hold
	}
	return stopUnless(e.Await(ctx, patience, fired))
}}
