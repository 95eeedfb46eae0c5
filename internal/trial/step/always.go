package step

import (
	"context"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Always fails if a condition is ever false during a time.
type Always struct {
	// Condition is a CEL expression.
	Condition  string `yaml:"always"`
	Throughout `yaml:",inline"`
}

// Check implements Step.
func (s *Always) Check(c *scenario.Checker) error { return s.check(c, "always", s.Condition) }

// Run implements Step.
func (s *Always) Run(ctx context.Context, e *env.Env) error {
	_, err := s.forbid(ctx, e, s, s.Condition, false)
	return err
}
