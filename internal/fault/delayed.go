package fault

import (
	"context"
	"time"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Delayed has a watch deliver each change late, so that the subject's cache lags.
var Delayed = &Kind{
	Name: "delayed", sentence: "%[1]s lags", lag: time.Second, Cost: 3 * time.Second,
	apiKeys: []string{"verb", "resource", "namespace", "by", "own"}, check: requireWatch,
	Fits: func(call record.Call, _ []string) bool { return call.Verb == "watch" },
	inject: func(_ context.Context, e *env.Env, f *env.Fault) error {
		if f.Phase == record.Remake { // the deletion that follows is already seen late
			e.Fire(f)
		}
		return e.InjectAPI(f, f.Call.Verb, apiproxy.Delay(f.Lag), func(record.Request) bool { return true })
	},
}
