package step

import (
	"context"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Quiet is reached when the subject is at rest, or has shown that it will not come to rest. In a clean run, and in the phase of a fault,
// nobody knows what is still to come, so the stretch of rest is long. Elsewhere it is a little more than the clean runs' longest pause.
var Quiet = &Milestone{Name: "quiet", action: record.Settle, wait: func(ctx context.Context, e *env.Env) error {
	b, r := e.Baseline, e.Record
	stretch := b.UsualStretch(e.Phase)
	if r.Fault.Fired > 0 {
		stretch += r.Fault.Lag
	}
	realStretch := stretch
	began, _ := r.Span(e.Phase)
	unforeseen := r.Clean() || r.Fault.Fired >= began || r.Fault.Fired > 0 && r.Fault.Phase == e.Phase
	if unforeseen {
		stretch, realStretch = max(stretch, b.Linger), max(stretch, b.Linger)
	}
	// The next phase is to begin at the same age of the objects as in a clean run, where that costs little.
	if e.SkipsTime() && (unforeseen || e.Phase != record.Delete) {
		stretch, realStretch = max(stretch, analysis.SkippingStretch), max(realStretch, b.Linger)
	}
	if _, err := e.AwaitRest(ctx, stretch, realStretch, func(*record.Record) bool { return false }); err != nil {
		return err
	}
	return e.Recorder.CatchUpOnObjects(ctx)
}}
