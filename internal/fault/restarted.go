package fault

import (
	"context"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial/env"
)

// Restarted kills the subject while it has nothing to do, and starts it again.
var Restarted = &Kind{
	Name: "restarted", sentence: "%[1]s is restarted", target: "the subject", Traits: record.Traits{Restarts: true}, NeedsSubject: true,
	Cost: 15 * time.Second, apiKeys: []string{}, inject: restart,
	check: func(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
		if !c.HasRules {
			return here.Errorf("%s is for a requirement with rules, as telltale pin writes it; use the step subject: restart", spec.Effect)
		}
		return nil
	},
}

// restart returns once the new process has read the applied objects. Until then it could not have changed anything.
func restart(ctx context.Context, e *env.Env, f *env.Fault) error {
	e.Subject.Kill()
	e.Fire(f)
	looked, err := e.AwaitRecovery(ctx, func(r *record.Record) bool {
		return slices.ContainsFunc(r.Requests, func(request record.Request) bool {
			return request.At > f.Fired && request.IsListOrWatch() && slices.ContainsFunc(r.Applied, func(applied record.Ref) bool { return applied.Resource == request.Resource })
		})
	})
	if err == nil && !looked {
		return stage.Skip{Reason: "the subject did not list or watch the applied objects after its restart, so it could not be checked"}
	}
	return err
}
