package timing

import (
	"context"
	"time"
)

// Clock is the time of a trial. All of a trial's waiting goes through it, and its record is in its time.
type Clock interface {
	Now() time.Time
	// Sleep returns after a duration, or with the cause of a context that ends first.
	Sleep(ctx context.Context, d time.Duration) error
	// At returns what the clock showed at a moment of the wall clock, by which servers and watches stamp what they see.
	At(wall time.Time) time.Time
}

// WallClock is real time.
type WallClock struct{}

// Now returns the present time.
func (WallClock) Now() time.Time { return time.Now() }

// At returns its argument.
func (WallClock) At(wall time.Time) time.Time { return wall }

// Sleep waits in real time.
func (WallClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
