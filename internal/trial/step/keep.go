package step

import (
	"cmp"
	"context"
	"fmt"

	"github.com/telltale/telltale/internal/input/condition"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Keep keeps a value. Later conditions read it as kept.NAME, and later objects, patches and commands as ${kept.NAME}.
type Keep struct {
	// Expression is a CEL expression of any type.
	Expression string `yaml:"keep"`
	// As is the name.
	As string `yaml:"as"`
	// Within is how long to wait for the expression to have a value.
	Within scenario.Time `yaml:"within,omitempty"`
}

func (*Keep) observes() {}

// Check implements Step.
func (s *Keep) Check(c *scenario.Checker) error {
	return cmp.Or(c.Allow("within", s.Within), c.Value("keep", s.Expression), c.Keep(s.As))
}

// Run implements Step.
func (s *Keep) Run(ctx context.Context, e *env.Env) error {
	expression, err := condition.CompileValue("keep", s.Expression)
	if err != nil {
		return err
	}
	if err := e.Begin(ctx, "keep"); err != nil {
		return err
	}
	var value any
	var whyNot string
	all := &views{env: e}
	hasValue := &search{env: e, sought: true, refresh: func(ctx context.Context) error { return all.refresh(ctx, expression) }}
	hasValue.test = func(m env.Moment) (_ bool, err error) {
		value, whyNot, err = expression.Value(all.at(m))
		return whyNot == "", cmp.Or(err, all.err)
	}
	limit := e.Timing.Scale(s.Within.Or(usualWithin))
	found, err := hasValue.run(ctx, limit)
	if err == nil && !found {
		err = Unmet{Want: fmt.Sprintf("within %s, %s has a value", limit, oneLine(s.Expression)), Got: all.show(expression, e.Script.From, whyNot)}
	}
	e.Script.Kept[s.As] = value
	return err
}
