package step

import (
	"context"
	"net/http"
	"slices"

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
	patience := b.Quiet + b.UsualStretch(e.Phase)
	if e.Record.Fault.Own && e.Record.Fault.Lag == 0 { // the subject makes such a call in its own time
		patience += b.Hold
	}
	met, err = e.AwaitRest(ctx, patience, patience, fired)
	if !met && err == nil && delaysAnOpenWatch(e.Record) {
		faults := e.LatestFaults()
		e.Fire(faults[len(faults)-1])
		return nil
	}
	return stopUnless(met, err)
}}

// delaysAnOpenWatch reports whether the fault is a lag of a watch that has been made. That is in effect even if the watch has had nothing
// to deliver so far.
func delaysAnOpenWatch(r *record.Record) bool {
	return r.Fault.Lag > 0 && slices.ContainsFunc(r.Requests, func(request record.Request) bool {
		return r.Fault.Call.Covers(request.Call) && request.Status > 0 && request.Status <= http.StatusOK
	})
}
