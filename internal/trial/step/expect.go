package step

import (
	"cmp"
	"context"
	"fmt"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Expect fails unless a condition comes true in time.
type Expect struct {
	// Condition is a CEL expression.
	Condition string `yaml:"expect"`
	// Within is how long it may take.
	Within scenario.Time `yaml:"within,omitempty"`
}

func (*Expect) observes() {}

// Check implements Step.
func (s *Expect) Check(c *scenario.Checker) error {
	c.CanFail = true
	return cmp.Or(c.Allow("within", s.Within), c.Condition("expect", s.Condition))
}

// Run implements Step.
func (s *Expect) Run(ctx context.Context, e *env.Env) error {
	c, err := beginSearch(ctx, e, s, s.Condition, true)
	if err != nil {
		return err
	}
	limit := e.Timing.Scale(s.Within.Or(usualWithin))
	if found, err := c.run(ctx, limit); found || err != nil {
		return err
	}
	return Unmet{Want: fmt.Sprintf("within %s, %s", limit, oneLine(s.Condition)), Got: c.got()}
}
