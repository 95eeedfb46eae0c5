package timing

import (
	"context"
	"fmt"
	"math"
	"time"
)

// Forever is the limit of a wait that only its context ends.
const Forever = time.Duration(math.MaxInt64)

// Wait is WaitOn in real time, for a test that cannot fail.
func Wait(ctx context.Context, every, limit time.Duration, done func() bool) (bool, error) {
	return WaitOn(ctx, WallClock{}, every, limit, func() (bool, error) { return done(), nil })
}

// WaitOn asks done at an interval, and reports whether it said yes within the limit. It asks once more when the time is
// up, so a machine that stalls costs nobody their last chance. The error is done's, or the cause of a context that ended first.
func WaitOn(ctx context.Context, clock Clock, every, limit time.Duration, done func() (bool, error)) (bool, error) {
	for begun := clock.Now(); ; {
		late := clock.Now().Sub(begun) >= limit
		if met, err := done(); met || late || err != nil {
			return met && err == nil, err
		}
		if err := clock.Sleep(ctx, every); err != nil {
			return false, err
		}
	}
}

// Until waits until done returns nil. If ctx ends first, the error has its cause and done's last word.
func Until(ctx context.Context, done func() error) error {
	var last error
	_, cause := Wait(ctx, 2*Poll, Forever, func() bool {
		err := done()
		if ctx.Err() == nil || last == nil {
			last = err
		}
		return err == nil
	})
	if cause != nil {
		return fmt.Errorf("%w (last: %w)", cause, last)
	}
	return nil
}
