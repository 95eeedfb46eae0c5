package trialtest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/timing"
	"github.com/telltale/telltale/internal/trial/env"
	"github.com/telltale/telltale/internal/trial/step"
)

const (
	// longWait is the shortest wait that is sped up, and fastSpeed by how much.
	longWait  = time.Minute
	fastSpeed = 1000
)

// fastClock is a timing.Clock whose speed can change. It begins as real time, since a process needs that to start and to answer.
type fastClock struct {
	mu      sync.Mutex
	changes []speedChange
}

// speedChange says that from a moment of the wall clock, at which the clock showed a time, it has run at a speed.
type speedChange struct {
	wall, shown time.Time
	speed       time.Duration
}

func (c *fastClock) lastChangeBy(wall time.Time) speedChange {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, change := range slices.Backward(c.changes) {
		if !change.wall.After(wall) {
			return change
		}
	}
	return speedChange{wall, wall, 1}
}

func (c *fastClock) Now() time.Time { return c.At(time.Now()) }

func (c *fastClock) At(wall time.Time) time.Time {
	last := c.lastChangeBy(wall)
	return last.shown.Add(wall.Sub(last.wall) * last.speed)
}

func (c *fastClock) Sleep(ctx context.Context, d time.Duration) error {
	return timing.WallClock{}.Sleep(ctx, d/c.lastChangeBy(time.Now()).speed)
}

func (c *fastClock) setSpeed(speed time.Duration) {
	now := time.Now()
	change := speedChange{now, c.At(now), speed}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes = append(c.changes, change)
}

// speedUpLongWaits has the clock run fast during each step that waits out a long time.
func (c *fastClock) speedUpLongWaits(steps step.List) (all step.List) {
	speed := func(speed time.Duration) step.Step {
		return observer{run: func(context.Context, *env.Env) error { c.setSpeed(speed); return nil }}
	}
	for _, s := range steps {
		inject, isFault := s.(*step.Inject)
		switch {
		case isFault && inject.Kind() == fault.APIToken: // the runner knows a fault by its type, so this adds to the steps' numbers
			all = append(all, speed(fastSpeed), s, speed(1))
		case waitOf(s).Or(0) >= longWait:
			all = append(all, observer{run: func(ctx context.Context, e *env.Env) error {
				c.setSpeed(fastSpeed)
				defer c.setSpeed(1)
				return s.Run(ctx, e)
			}})
		default:
			all = append(all, s)
		}
	}
	return all
}

// waitOf returns the time that a step takes even if all is well.
func waitOf(s step.Step) scenario.Time {
	switch s := s.(type) {
	case *step.Always:
		return s.For
	case *step.Never:
		return s.For
	case *step.Match:
		return s.For
	case *step.NoMatch:
		return s.For
	case *step.Wait:
		if s.Until == "" {
			return s.Time
		}
	}
	return ""
}

// observer is a function as a step. The runner takes it for one that changes nothing, as it does a Wait.
type observer struct {
	*step.Wait
	run func(context.Context, *env.Env) error
}

func (o observer) Run(ctx context.Context, e *env.Env) error { return o.run(ctx, e) }
