package fault

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Hour breaks nothing. It marks the start of a long time at rest, in which the subject's own timers fire.
var Hour = &Kind{
	Name: "hour", sentence: "%[1]s are left alone for an hour", target: "the objects", NeedsSubject: true, Cost: 10 * time.Second, apiKeys: []string{},
	check: func(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
		if !c.HasRules {
			return here.Errorf("%s is for a requirement with rules, as telltale pin writes it; use the step wait", spec.Effect)
		}
		return nil
	},
	inject: func(_ context.Context, e *env.Env, f *env.Fault) error {
		e.Fire(f)
		return nil
	},
}
