package fault

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// HeldCache keeps the apiserver's own watch cache of a resource from initializing.
var HeldCache = &Kind{
	Name: "held-cache", sentence: "the watch cache of %[1]s is held", hitsAPIServer: true, apiKeys: []string{"resource"},
	check: func(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
		c.NeedsEtcdProxy = true
		return requireResource(spec, here)
	},
	inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
		hold, err := e.Plane.Proxy.Hold(schema.ParseGroupResource(f.Call.Resource))
		if err != nil {
			return fmt.Errorf("holding the cache: %w", err)
		}
		release := func(context.Context) error { hold.Release(); return nil }
		e.Defer(release)
		f.OnLift(release)
		ctx, cancel := context.WithTimeout(ctx, e.Timing.Probe())
		defer cancel()
		if err := hold.Await(ctx); err != nil {
			return fmt.Errorf("holding the cache: %w", err)
		}
		e.Fire(f)
		return nil
	},
}
