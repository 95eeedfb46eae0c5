package fault

import (
	"context"
	"net/http"
	"time"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Expired has the open watches go silent and then end with a 410, so that the subject must list again.
var Expired = &Kind{
	Name: "expired", sentence: "%[1]s goes silent and expires (410)", target: eachWatch, Traits: record.Traits{EndsWatches: true}, NeedsSubject: true,
	Cost: 6 * time.Second, apiKeys: watchKeys, check: requireWatch,
	inject: expireWatches,
}

func expireWatches(_ context.Context, e *env.Env, f *env.Fault) error {
	f.LaterStatus = http.StatusGone
	return silence(e, f, apiproxy.Expire())
}
