package step

import (
	"cmp"
	"context"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// What can be done to the subject.
const (
	start   = "start"
	kill    = "kill"
	restart = "restart"
)

// Subject kills the subject, or starts it again.
type Subject struct {
	// Action is kill, start or restart.
	Action string `yaml:"subject"`
}

// Check implements Step.
func (s *Subject) Check(c *scenario.Checker) error {
	c.Killed = s.Action == kill
	return cmp.Or(oneOf(c, "subject", s.Action, []string{start, kill, restart}), c.RequireController("subject"))
}

// Run implements Step.
func (s *Subject) Run(ctx context.Context, e *env.Env) error {
	if s.Action != start {
		e.Subject.Kill()
	}
	e.Restarter.KeepDown = s.Action == kill
	return e.Maintain(ctx)
}
