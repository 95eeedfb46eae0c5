package fault

import (
	"context"
	"net/http"
	"time"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Initializing is Expired, after which lists and watches are turned away until it is lifted, as by a watch cache that is initializing.
var Initializing = &Kind{
	Name: "initializing", sentence: "%[1]s expires (410), and at first nothing can be listed again (429)", target: eachWatch,
	Traits: record.Traits{EndsWatches: true}, NeedsSubject: true, Cost: 6 * time.Second, apiKeys: []string{"resource"},
	inject: func(_ context.Context, e *env.Env, f *env.Fault) error {
		if err := silence(e, f, apiproxy.Expire()); err != nil {
			return err
		}
		err := e.InjectAPI(f, "", apiproxy.Refuse(http.StatusTooManyRequests), func(request record.Request) bool { return request.IsListOrWatch() })
		if !f.Spec.CutLater {
			e.CutWatches(f)
		}
		return err
	},
}
