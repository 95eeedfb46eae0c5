package fault

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// LongName creates the applied objects, the last of them with the longest name that is valid. It takes the place of their create.
var LongName = &Kind{
	Name: "longest", sentence: "%[1]s has the longest name that is valid", target: "the object",
	NeedsSubject: true, Cost: 6 * time.Second, apiKeys: []string{},
	check: func(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
		if c.Applied {
			return here.Errorf("%s creates the objects, and an earlier step has done that", spec.Effect)
		}
		return requireRules(spec, c, here)
	},
	inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
		if err := e.Begin(ctx, record.Rename); err != nil {
			return err
		}
		renamed := e.Objects.GiveLongestName(ctx)
		if !renamed {
			return env.ErrStop
		}
		e.Fire(f)
		if err := e.Objects.Apply(ctx); err != nil {
			return stopIfTurnedDown(e, f, err)
		}
		b := e.Baseline
		_, err := e.Await(ctx, b.Tell+b.Paces[record.Create].Needs, func(r *record.Record) bool {
			return r.Reached(record.Create, r.End) || b.AdmitsFailure(r, record.Running)
		})
		if err != nil {
			return err
		}
		return e.Settle(ctx)
	},
}
