package fault

import (
	"context"
	"net/http"
	"time"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// tokenOverlap is how long a token is good after its renewal. client-go reads its file once a minute, whatever the timeout factor.
const tokenOverlap = 65 * time.Second

// APIToken renews the token of the subject's service account, and lets the old one expire a minute later.
var APIToken = &Kind{
	Name: "token-expired", sentence: "%[1]s, a minute after it has been renewed, expires", target: "the API token",
	Traits: record.Traits{Disputed: "it does not read its API token again"}, NeedsSubject: true, Cost: tokenOverlap, apiKeys: []string{},
	check: func(_ *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
		if !c.Names.InCluster {
			return noTokenToExpire(here)
		}
		c.Patience += tokenOverlap
		return nil
	},
	inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
		e.Logf("the API token is renewed")
		expire, err := e.RenewAPITokens(ctx)
		if err != nil {
			return err
		}
		if err := e.Pause(ctx, tokenOverlap); err != nil {
			return err
		}
		e.Logf("the old token expires")
		f.LaterStatus = http.StatusUnauthorized
		expire()
		e.Fire(f)
		return nil
	},
}

func noTokenToExpire(here scenario.Place) error {
	return here.Errorf("a token expires only on the fake OpenStack, with service: %s, or for a subject with install or inCluster", record.Identity)
}
