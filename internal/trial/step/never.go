package step

import (
	"context"
	"fmt"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Never fails if a condition is ever true during a time.
type Never struct {
	// Condition is a CEL expression.
	Condition  string `yaml:"never"`
	Throughout `yaml:",inline"`
}

// Check implements Step.
func (s *Never) Check(c *scenario.Checker) error { return s.check(c, "never", s.Condition) }

// Run implements Step.
func (s *Never) Run(ctx context.Context, e *env.Env) error {
	c, err := s.forbid(ctx, e, s, s.Condition, true)
	if err != nil || c.hasHadValue {
		return err
	}
	return fmt.Errorf("never %s could not have failed, since it never had a value: %s. If a field may be absent, test that with has()", oneLine(s.Condition), c.got())
}
