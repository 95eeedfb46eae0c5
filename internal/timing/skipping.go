package timing

import (
	"context"
	"sort"
	"sync"
	"time"
)

// SkippingClock is real time plus all that has been skipped. Its zero value works, and it is safe for concurrent use.
type SkippingClock struct {
	mu sync.Mutex
	// skips are in order of time.
	skips    []skip
	sleepers map[*sleeper]bool
}

// skip is a moment of the wall clock, and how far ahead of that the clock has been since.
type skip struct {
	wall  time.Time
	ahead time.Duration
}

type sleeper struct {
	due   time.Time
	timer *time.Timer
}

// Now returns the present time.
func (c *SkippingClock) Now() time.Time { return c.At(time.Now()) }

// Ahead is how much has been skipped in all.
func (c *SkippingClock) Ahead() time.Duration {
	return c.aheadBefore(func(skip) bool { return false })
}

// At returns what the clock showed at a moment of the wall clock.
func (c *SkippingClock) At(wall time.Time) time.Time {
	return wall.Add(c.aheadBefore(func(s skip) bool { return s.wall.After(wall) }))
}

// Wall is the reverse of At, for a timestamp of a program that has this clock.
func (c *SkippingClock) Wall(shown time.Time) time.Time {
	return shown.Add(-c.aheadBefore(func(s skip) bool { return s.wall.Add(s.ahead).After(shown) }))
}

// aheadBefore returns how much had been skipped before the first skip that passes a test.
func (c *SkippingClock) aheadBefore(later func(skip) bool) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := sort.Search(len(c.skips), func(i int) bool { return later(c.skips[i]) }); i > 0 {
		return c.skips[i-1].ahead
	}
	return 0
}

// Skip moves the clock forward, and wakes the sleepers that are then due.
func (c *SkippingClock) Skip(d time.Duration) {
	ahead := c.Ahead() + d
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skips = append(c.skips, skip{time.Now(), ahead})
	for s := range c.sleepers {
		s.timer.Reset(time.Until(s.due) - ahead)
	}
}

// Sleep returns after a duration on this clock, or with the cause of a context that ends first.
func (c *SkippingClock) Sleep(ctx context.Context, d time.Duration) error {
	s := &sleeper{c.Now().Add(d), time.NewTimer(d)}
	c.mu.Lock()
	if c.sleepers == nil {
		c.sleepers = map[*sleeper]bool{}
	}
	c.sleepers[s] = true
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.sleepers, s)
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.timer.C:
		return nil
	}
}

// NextWake is how far off the end of the first Sleep is, or Forever.
func (c *SkippingClock) NextWake() time.Duration {
	now, next := c.Now(), Forever
	c.mu.Lock()
	defer c.mu.Unlock()
	for s := range c.sleepers {
		next = min(next, s.due.Sub(now))
	}
	return next
}
