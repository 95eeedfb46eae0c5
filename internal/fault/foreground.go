package fault

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Foreground keeps the applied objects from going until it is lifted. The milestone collected then turns their deletion into one in the
// foreground. Those are two steps, so that the subject has surely seen the deletion before its children go.
var Foreground = &Kind{
	Name: "held", sentence: "%[1]s are deleted in the foreground, and have another's finalizer", target: "the objects",
	NeedsSubject: true, Cost: 10 * time.Second, apiKeys: []string{}, check: requireRules,
	inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
		f.OnLift(func(ctx context.Context) error { return e.Objects.SetHeld(ctx, false) })
		if err := e.Objects.SetHeld(ctx, true); err != nil {
			return stopIfTurnedDown(e, f, err)
		}
		e.Fire(f)
		return e.Pause(ctx, e.Baseline.Quiet) // so that no write of the subject's rests on the older finalizers
	},
}

// requireRules refuses a fault that only a sweep's rules can judge, in a requirement that has none.
func requireRules(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
	if !c.HasRules {
		return here.Errorf("%s is for a requirement with rules, as telltale pin writes it", spec.Effect)
	}
	return nil
}

// stopIfTurnedDown ends a trial, with its fault not fired, if the error is that admission or validation has refused what it needs.
func stopIfTurnedDown(e *env.Env, f *env.Fault, err error) error {
	if !env.TurnedDown(err) {
		return err
	}
	e.Logf("the trial cannot be done: %v", err)
	e.Unfire(f)
	return env.ErrStop
}
