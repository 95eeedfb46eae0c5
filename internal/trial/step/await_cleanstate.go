package step

import (
	"context"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// CleanState is reached when all is as at the end of this phase in the clean runs or, in one of those, when what is left has gone.
var CleanState = &Milestone{Name: "clean-state", action: record.Converge, wait: func(ctx context.Context, e *env.Env) error {
	b := e.Baseline
	// The objects may be done while a call that they do not depend on, such as one that adds a finalizer, still waits out its back-off.
	limit := min(b.Linger+analysis.RetryDueWithin(e.Record), max(b.Linger, b.Recover))
	realLimit := limit
	if !e.Record.Clean() && e.Phase != record.Running && !analysis.Claims(e.Record, e.Phase) {
		limit, realLimit = max(b.Recover, b.RecoverSkipping), b.Recover // with no finalizer, nothing says when the clean-up has ended
	}
	if r := e.Record; !r.Clean() && (b.MayStillRetry(r, e.Phase) || e.SkipsTime() && (r.Fault.HitsChild || b.AdmitsFailure(r, e.Phase))) {
		limit, realLimit = max(b.Recover, b.RecoverSkipping), b.Recover
	}
	if err := awaitTrueClaim(ctx, e); err != nil {
		return err
	}
	_, err := e.AwaitLong(ctx, limit, realLimit, seldom(e, func(r *record.Record) bool { return b.EndStateAt(r, e.Phase, r.End).AsExpected() }))
	return stopUnless(b.Converged(e.Record, e.Phase), err)
}}
