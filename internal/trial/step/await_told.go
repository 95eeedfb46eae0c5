package step

import (
	"context"
	"net/http"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Told leaves a lasting fault in place until the subject has told of it, or there is no more to learn from its silence.
var Told = &Milestone{Name: "told", action: record.Hold, needsFault: true, wait: func(ctx context.Context, e *env.Env) error {
	b, onset, least := e.Baseline, analysis.Onset(e.Record), leastHold(e)
	_, err := e.Await(ctx, least+2*b.Tell+2*b.Hold+b.Paces[e.Phase.Like()].Needs, func(r *record.Record) bool {
		held, hits := r.End-onset, r.Hits()
		paceKnown := held >= b.Tell || len(hits) == 0 || r.End-hits[len(hits)-1].At >= analysis.Pause
		if held < least && !doesWithout(e) || !paceKnown && !analysis.HasHotLoop(r) {
			return false
		}
		unmade, _ := b.FalseClaim(r, e.Phase)
		return len(unmade) > 0 || b.SilenceIsSettled(r)
	})
	// The first wait has allowed for the retries of client-go.
	if err == nil && e.Patient && b.RetriesInSilence(e.Record) && !e.Restarter.AllInGo() {
		_, err = e.Await(ctx, b.TellRetrying-(e.Record.End-onset), func(r *record.Record) bool {
			unmade, _ := b.FalseClaim(r, e.Phase)
			return len(unmade) > 0 || !b.RetriesInSilence(r) || analysis.HasHotLoop(r)
		})
	}
	if err == nil {
		err = awaitRetraction(ctx, e)
	}
	if err != nil {
		return err
	}
	if err := e.CatchUp(ctx); err != nil {
		return err
	}
	if err := awaitTrueClaim(ctx, e); err != nil {
		return err
	}
	return stopUnless(!doesWithout(e), nil)
}}

// retractionTime is a little past the minute at which operators commonly refresh a status.
const retractionTime = 70 * time.Second

// awaitRetraction keeps a call throttled after a condition has reported that. The client's retries make each pass slow, which gives
// a subject that resets its conditions at the start of a pass the time to publish that.
func awaitRetraction(ctx context.Context, e *env.Env) error {
	if r := e.Record; r.Fault.Status != http.StatusTooManyRequests || r.Fault.Narrow() || !analysis.ReportedInCondition(r) {
		return nil
	}
	_, err := e.AwaitLong(ctx, retractionTime, e.Baseline.Hold, func(r *record.Record) bool {
		_, retracted := e.Baseline.Retracted(r, r.End)
		return retracted
	})
	return err
}

// doesWithout reports whether the objects have been created or deleted although a given one is missing. Then that one is optional.
func doesWithout(e *env.Env) bool {
	r := e.Record
	return r.Fault.Withholds && e.Phase != record.Running && r.Reached(e.Phase, r.End) &&
		(!analysis.GoesByEffects(r, e.Phase) || len(e.Baseline.MissingEffects(r, e.Phase, r.End)) == 0)
}

// leastHold is how long a lasting fault stays at least. It is longer for one on which a subject may give up.
func leastHold(e *env.Env) time.Duration {
	switch f := e.Record.Fault; {
	case f.Withholds && f.Phase == record.Running:
		return 2 * e.Baseline.Quiet
	case f.InvitesGivingUp():
		return e.Baseline.Hold
	}
	return e.Baseline.Quiet
}

// awaitTrueClaim waits until it is known whether what the subject has claimed is true, and stops the trial unless it is.
func awaitTrueClaim(ctx context.Context, e *env.Env) error {
	b := e.Baseline
	var isTrue bool
	known, err := e.Await(ctx, 2*b.ClaimWindow(e.Record), func(r *record.Record) bool {
		unmade, since := b.FalseClaim(r, e.Phase)
		isTrue = len(unmade) == 0
		return !isTrue || since == 0
	})
	if known && !isTrue { // a subject that a busy machine has slowed gets this much more, which saves repeating the trial
		err = e.Pause(ctx, b.Quiet)
	}
	return stopUnless(known && isTrue, err)
}
