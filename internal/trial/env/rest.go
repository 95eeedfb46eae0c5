package env

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// longestSettling is how many stretches of rest a phase may take to end.
const longestSettling = 4

// AwaitRest waits until the subject has been at rest for a stretch of its time, and reports whether a condition came true before that.
// realStretch of real time is enough for a subject whose time does not skip, or that is seldom idle.
func (e *Env) AwaitRest(ctx context.Context, stretch, realStretch time.Duration, sooner func(*record.Record) bool) (met bool, err error) {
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

// Settle waits until the subject is at rest after something that no clean run has shown.
func (e *Env) Settle(ctx context.Context) error {
	stretch := max(e.Baseline.Linger, e.Baseline.UsualStretch(e.Phase))
	if _, err := e.AwaitRest(ctx, stretch, stretch, func(*record.Record) bool { return false }); err != nil {
		return err
	}
	return e.CatchUp(ctx)
}
