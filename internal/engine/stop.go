package engine

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/telltale/telltale/internal/report"
)

// The causes with which a run's context ends early.
var (
	errInterrupted = errors.New("the run was interrupted")
	errBudget      = errors.New("the time budget ran out")
)

// sameSignal is the time within which another signal counts as the first again. GNU timeout, for example, signals its child and
// then the child's process group.
const sameSignal = time.Second

// Interruptible returns a context that ends on SIGINT, SIGTERM or SIGHUP, unless nohup has set SIGHUP to be ignored. A second signal
// ends the program without waiting for the clean-up, which the supervisors and the next run then do.
func Interruptible() context.Context {
	ctx, interrupt := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		first := time.Now()
		interrupt(errInterrupted)
		for range signals {
			if time.Since(first) >= sameSignal {
				os.Exit(report.ExitInterrupted)
			}
		}
	}()
	return ctx
}

// Budget is a context whose end cuts cases off without making errors of them.
type Budget struct {
	context.Context
	end    context.CancelCauseFunc
	timers []*time.Timer
}

// NewBudget returns a Budget with no end so far. It must be released.
func NewBudget(ctx context.Context) *Budget {
	b := &Budget{}
	b.Context, b.end = context.WithCancelCause(ctx)
	return b
}

// EndAt makes the budget run out at a time, unless it runs out earlier.
func (b *Budget) EndAt(t time.Time) {
	b.timers = append(b.timers, time.AfterFunc(time.Until(t), func() { b.end(errBudget) }))
}

// Release ends the budget now.
func (b *Budget) Release() {
	for _, timer := range b.timers {
		timer.Stop()
	}
	b.end(errBudget)
}

// RanOut reports whether a context has ended because a Budget has.
func RanOut(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errBudget) }
