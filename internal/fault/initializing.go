package fault

import (
	"context"
	"time"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Initializing is Expired, after which watches and most lists are turned away until it is lifted, as by a watch cache that is initializing.
var Initializing = &Kind{
	Name: "initializing", sentence: "%[1]s expires (410), and at first the watch cache turns it away (429)", target: eachWatch,
	Traits: record.Traits{EndsWatches: true}, NeedsSubject: true, Cost: 6 * time.Second, apiKeys: []string{"resource"},
	inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
		if err := expireWatches(ctx, e, f); err != nil {
			return err
		}
		err := e.InjectAPI(f, "", apiproxy.Initializing(), func(record.Request) bool { return true })
		if !f.Spec.CutLater {
			e.CutWatches(f)
		}
		return err
	},
}
