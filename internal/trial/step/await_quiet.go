package step

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// longestSettling is how many stretches of rest a phase may take to end.
const longestSettling = 4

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
	if _, err := awaitRest(ctx, e, stretch, realStretch, func(*record.Record) bool { return false }); err != nil {
		return err
	}
	return e.Recorder.CatchUpOnObjects(ctx)
}}

// awaitRest waits until the subject has been at rest for a stretch of its time, and reports whether a condition came true before that.
// realStretch of real time is enough for a subject whose time does not skip, or that is seldom idle.
func awaitRest(ctx context.Context, e *env.Env, stretch, realStretch time.Duration, sooner func(*record.Record) bool) (met bool, err error) {
	b, began := e.Baseline, e.Record.End
	lastWork, noticed := began, time.Now()
	_, err = e.AwaitLong(ctx, longestSettling*max(stretch, b.Quiet), longestSettling*max(realStretch, b.Quiet), func(r *record.Record) bool {
		if at := b.WorkEnded(r, record.Period{From: began, To: r.End}); at > lastWork {
			lastWork, noticed = at, time.Now()
		}
		met = sooner(r)
		return met || r.End-lastWork >= stretch || e.SkipsTime() && time.Since(noticed) >= realStretch
	})
	return met, err
}
