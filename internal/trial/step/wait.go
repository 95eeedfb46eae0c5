package step

import (
	"context"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Wait lets time pass. It asserts nothing.
type Wait struct {
	// Time is how long it waits.
	Time scenario.Time `yaml:"wait"`
	// Until is a condition that ends it sooner.
	Until string `yaml:"until,omitempty"`
}

func (*Wait) observes() {}

// Check implements Step.
func (s *Wait) Check(c *scenario.Checker) error {
	c.Cost += s.Time.Or(0)
	if err := c.Allow("wait", s.Time); err != nil || s.Until == "" {
		return err
	}
	return c.Condition("until", s.Until)
}

// Run implements Step.
func (s *Wait) Run(ctx context.Context, e *env.Env) error {
	limit := e.Timing.Scale(s.Time.Or(0))
	if s.Until != "" {
		c, err := beginSearch(ctx, e, s, s.Until, true)
		if err == nil {
			_, err = c.run(ctx, limit)
		}
		return err
	}
	if err := e.Begin(ctx, "wait"); err != nil {
		return err
	}
	if err := e.Pause(ctx, limit); err != nil {
		return err
	}
	return e.Mark(ctx)
}
