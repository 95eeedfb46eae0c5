package env

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/timing"
)

// This file has the one way in which a step waits.

// The errors with which a trial ends before its last step. Rules then judge the record as it is.
var (
	// ErrStop says that the later steps would show nothing.
	ErrStop = errors.New("the later steps would show nothing")
	// ErrSubjectGone says that the subject has crashed, or keeps exiting, and is not started again.
	ErrSubjectGone = errors.New("the subject has crashed, or keeps exiting")
)

// Most waits are short, so the record is looked at often at first. In a long wait, looking costs more than it could save.
const (
	eagerFor      = time.Second
	eagerInterval = 3 * timing.Poll
	laterInterval = 12 * timing.Poll
)

// Await reports whether a condition on the record came true within the limit. Meanwhile it collects garbage and restarts the subject.
func (e *Env) Await(ctx context.Context, limit time.Duration, condition func(*record.Record) bool) (bool, error) {
	return e.Retry(ctx, limit, func() (bool, error) { return condition(e.Record), nil })
}

// Pause waits for the whole of a time.
func (e *Env) Pause(ctx context.Context, d time.Duration) error {
	_, err := e.Await(ctx, d, func(*record.Record) bool { return false })
	return err
}

// Retry is Await for something that may also act, or fail. Record is up to date each time that try is called.
func (e *Env) Retry(ctx context.Context, limit time.Duration, try func() (bool, error)) (bool, error) {
	attempt := func() (bool, error) {
		if err := e.Maintain(ctx); err != nil {
			return false, err
		}
		return try()
	}
	if e.skipper != nil {
		e.skipper.waitBegan, e.skipper.waitEnds = e.Clock.Now(), e.Clock.Now().Add(limit)
	}
	begun, eager := e.Clock.Now(), min(limit, eagerFor)
	met, err := timing.WaitOn(ctx, e.Clock, eagerInterval, eager, attempt)
	if !met && err == nil && eager < limit {
		met, err = timing.WaitOn(ctx, e.Clock, laterInterval, limit-e.Clock.Now().Sub(begun), attempt)
	}
	if met || err != nil {
		return met, err
	}
	if err := e.Recorder.catchUp(ctx); err != nil { // so that nothing is missing only because a watch is late
		return false, err
	}
	return attempt()
}

// Maintain does what a cluster does between two looks at the record, and then looks.
func (e *Env) Maintain(ctx context.Context) error {
	if e.reachedBreakpoint() {
		return ErrStop
	}
	if err := e.Servers.Check(); err != nil {
		return err
	}
	if e.collector != nil {
		if err := e.collector.work(ctx); err != nil {
			return fmt.Errorf("standing in for the garbage collector: %w", err)
		}
	}
	if err := e.Look(ctx); err != nil {
		return err
	}
	if err := e.Restarter.restartEnded(ctx); err != nil {
		return err
	}
	if analysis.GoneForGood(e.Record) {
		return ErrSubjectGone
	}
	return nil
}

// Expect is Await for what must happen if all is well. A clean run gives up sooner once a permission has been denied.
func (e *Env) Expect(ctx context.Context, limit time.Duration, condition func(*record.Record) bool) (met bool, err error) {
	_, err = e.Await(ctx, limit, func(r *record.Record) bool {
		met = condition(r)
		return met || e.StuckOnPermission()
	})
	return met && err == nil, err
}

// StuckOnPermission reports whether a clean run has waited long enough since the subject was denied a permission.
func (e *Env) StuckOnPermission() bool {
	if !e.Record.Clean() || !e.Judged {
		return false
	}
	denied := e.DeniedAt()
	return denied > 0 && e.Record.End-denied >= e.Baseline.Tell
}

// AwaitLong waits for a time of the subject's that is too long to wait for in real time. It gives up sooner once it has taken
// realLimit of real time, as it does for a subject that is never idle, or whose clock cannot be moved.
func (e *Env) AwaitLong(ctx context.Context, limit, realLimit time.Duration, condition func(*record.Record) bool) (met bool, err error) {
	if !e.SkipsTime() {
		return e.Await(ctx, min(limit, realLimit), condition)
	}
	begun := time.Now()
	_, err = e.Await(ctx, limit, func(r *record.Record) bool {
		met = condition(r)
		return met || time.Since(begun) >= realLimit
	})
	return met && err == nil, err
}

// AwaitRecovery waits for as long as the subject is given to do something after a fault: the usual time or the back-off that the fault
// has earned, and then longer if time skips or, in a patient run, if the subject may still retry.
func (e *Env) AwaitRecovery(ctx context.Context, condition func(*record.Record) bool) (bool, error) {
	b, begun := e.Baseline, e.Clock.Now()
	left := func(total time.Duration) time.Duration { return total - e.Clock.Now().Sub(begun) }
	met, err := e.AwaitLong(ctx, max(b.Recover, b.EarnedBackOff(e.Record))+b.Paces[e.Phase.Like()].Needs, max(b.Recover, analysis.MostPatientRetry), condition)
	if !met && err == nil && e.SkipsTime() && left(b.RecoverSkipping) > 0 {
		met, err = e.AwaitLong(ctx, left(b.RecoverSkipping), b.Recover, condition)
	}
	if !met && err == nil && e.Patient && left(b.RecoverRetrying) > 0 && e.Disturbed() && b.MayRetry(e.Record, e.Phase) {
		return e.Await(ctx, left(b.RecoverRetrying), condition)
	}
	return met, err
}

// SkipAtMost has no more than a duration skipped until the function that it returns is called. It is for a wait on something that may go by
// real time, such as a command or the apiserver's own set-up, which must not run out at once.
func (e *Env) SkipAtMost(d time.Duration) (end func()) {
	if e.skipper == nil {
		return func() {}
	}
	e.skipper.mostAhead = e.skipper.Ahead() + d
	return func() { e.skipper.mostAhead = timing.Forever }
}
