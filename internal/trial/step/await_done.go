package step

import (
	"context"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Done is reached when the applied objects are at the end of the present phase: done, up to date or gone.
var Done = &Milestone{Name: "done", action: record.Reach, wait: func(ctx context.Context, e *env.Env) error {
	if err := liftLagInTheWay(ctx, e); err != nil {
		return err
	}
	if _, err := e.AwaitRecovery(ctx, func(*record.Record) bool { return phaseHasEnded(e) || e.StuckOnPermission() }); err != nil {
		return err
	}
	if !phaseHasEnded(e) {
		return phaseDidNotEnd(e)
	}
	return awaitEffectsOfCreate(ctx, e)
}}

// awaitEffectsOfCreate waits for the work on objects that are done without saying anything, so that a later step finds it complete. After a
// fault, the milestone clean-state does that.
func awaitEffectsOfCreate(ctx context.Context, e *env.Env) error {
	if e.Phase != record.Create || e.Disturbed() || !analysis.DoneSaysNothing(e.Record) {
		return nil
	}
	_, err := e.Await(ctx, e.Baseline.Recover, seldom(e, func(r *record.Record) bool {
		return e.Disturbed() || len(e.Baseline.MissingEffects(r, record.Create, r.End)) == 0
	}))
	return err
}

// phaseHasEnded reports whether the objects are as far in the present phase as they will get.
func phaseHasEnded(e *env.Env) bool {
	r := e.Record
	return r.Reached(e.Phase, r.End) || e.Phase.IsUpdate() && e.Baseline.LeftBehind(r, r.End)
}

// phaseDidNotEnd ends the trial. With no fault at work that is an error and no verdict, since the workload's done may be wrong. A
// deletion that does not end is left to the rules.
func phaseDidNotEnd(e *env.Env) error {
	if e.Disturbed() || e.Phase == record.Delete && e.DeniedAt() == 0 {
		return env.ErrStop
	}
	return e.Stuck("with no fault at work, the workload was not %s within %s: %s",
		e.Phase.Goal(), e.Baseline.GivenFor(e.Record.Steps[len(e.Record.Steps)-1]), analysis.DescribeProgress(e.Record, e.Phase, e.Record.End))
}

// liftLagInTheWay gives the phase a while to end under a lagging watch. If it does not, the lag is lifted, and the time to recover
// begins only then.
func liftLagInTheWay(ctx context.Context, e *env.Env) error {
	b, lags := e.Baseline, slices.DeleteFunc(e.ActiveFaults(), func(f *env.Fault) bool { return f.Lag == 0 })
	if len(lags) == 0 {
		return nil
	}
	ended, err := e.Await(ctx, min(b.Hold+lags[0].Lag+b.Paces[e.Phase.Like()].Needs, b.Recover/2), func(*record.Record) bool { return phaseHasEnded(e) })
	if ended || err != nil {
		return err
	}
	if err := e.Lift(ctx, lags); err != nil {
		return err
	}
	return e.Begin(ctx, record.Reach)
}
