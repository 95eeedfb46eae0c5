package step

import (
	"context"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Repaired is reached when the child that the fault has hit is as it was. If the subject only says that all is not well, that is
// enough, and the trial stops. A finalizer gets a while to let a deleted child go.
var Repaired = &Milestone{Name: "repaired", action: record.Mend, wait: func(ctx context.Context, e *env.Env) error {
	b, lastWell := e.Baseline, e.Record.End
	var repaired bool
	_, err := e.AwaitRecovery(ctx, func(r *record.Record) bool {
		if b.AllWell(r, r.End) {
			lastWell = r.End
		}
		victim, mended := r.Latest(r.End)[r.Fault.Victim.UID], b.Mended(r, r.End)
		repaired = mended && (victim.Gone || !victim.IsDeleting())
		return repaired || r.End-lastWell >= b.Linger || mended && r.End-r.Fault.Fired >= b.Hold
	})
	if r := e.Record; err == nil && !repaired && b.AllWell(r, r.End) && analysis.MayBeOneOff(r.Latest(r.Fault.Fired)[r.Fault.Victim.UID]) {
		err = recheckAfterRestart(ctx, e)
	}
	return stopUnless(repaired, err)
}}

// recheckAfterRestart has the subject look at the objects afresh. If it then makes the child again, it has needed it all along.
func recheckAfterRestart(ctx context.Context, e *env.Env) error {
	if err := e.Begin(ctx, record.Recheck); err != nil {
		return err
	}
	e.Subject.Kill()
	_, err := e.Await(ctx, e.Timing.Answer(), func(r *record.Record) bool { return e.Baseline.Mended(r, r.End) })
	return err
}
