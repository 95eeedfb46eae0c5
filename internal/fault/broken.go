package fault

import (
	"context"
	"time"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Broken has the open watches go silent and then end, as a lost connection does. They can be resumed where they were.
var Broken = &Kind{
	Name: "broken", sentence: "%[1]s goes silent and breaks", target: eachWatch, Traits: record.Traits{EndsWatches: true}, NeedsSubject: true,
	Cost: 6 * time.Second, apiKeys: watchKeys, check: requireWatch,
	inject: func(_ context.Context, e *env.Env, f *env.Fault) error { return silence(e, f, apiproxy.Break()) },
}
