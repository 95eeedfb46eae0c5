package fault

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// CloudToken has the subject's token for the fake OpenStack expire at its next use.
var CloudToken = &Kind{
	Name: "token-expired", sentence: "%[1]s expires", target: "the cloud's token", Cost: time.Second, outsideKeys: []string{"service"},
	check: func(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
		if _, isService := c.File.Services[spec.Service]; isService {
			return noTokenToExpire(here)
		}
		return nil
	},
	inject: func(_ context.Context, e *env.Env, f *env.Fault) error { return e.Servers.Cloud.ExpireToken(e, f) },
}
