package fault

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Upgraded ends the earlier build with which a trial has begun, and starts the subject in its place.
var Upgraded = &Kind{
	Name: "upgraded", sentence: "the subject takes over from %[1]s", target: "the base", Traits: record.Traits{Upgrades: true},
	NeedsSubject: true, Cost: 10 * time.Second, apiKeys: []string{}, inject: upgrade,
	check: func(spec *scenario.Fault, _ *scenario.Checker, here scenario.Place) error {
		return here.Errorf("%s needs an earlier build, which only telltale sweep --base has", spec.Effect)
	},
}

// upgrade returns once the subject has read the applied objects. Until then, they would look right whatever it does.
func upgrade(ctx context.Context, e *env.Env, f *env.Fault) error {
	e.Subject.Kill()
	e.Fire(f)
	for _, program := range e.Subject.Programs {
		if err := program.LeaveBase(); err != nil {
			return err
		}
	}
	reads, err := e.AwaitRecovery(ctx, func(r *record.Record) bool { return r.ReadsAppliedAfter(f.Fired) })
	if err == nil && !reads {
		return env.ErrStop
	}
	return err
}
