package fault

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Down kills the subject, and keeps it down until it is lifted.
var Down = &Kind{
	Name: "down", sentence: "%[1]s is down", target: "the subject", Traits: record.Traits{Lasting: true}, NeedsSubject: true,
	Cost: 5 * time.Second, apiKeys: []string{}, check: requireRules,
	inject: func(_ context.Context, e *env.Env, f *env.Fault) error {
		e.Subject.Kill()
		e.Restarter.KeepDown = true
		f.OnLift(func(context.Context) error { e.Restarter.KeepDown = false; return nil })
		e.Fire(f)
		return nil
	},
}
