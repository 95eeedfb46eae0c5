package fault

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Deleted deletes an object that the subject has made, as another user of the cluster might.
var Deleted = &Kind{
	Name: "deleted", sentence: "%[1]s is deleted", Traits: record.Traits{HitsChild: true}, NeedsSubject: true,
	Cost: time.Second, apiKeys: []string{"object"}, check: checkChild,
	inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
		return hitChild(ctx, e, f, func(child *unstructured.Unstructured) error { return e.Client.Delete(ctx, child, env.InBackground) })
	},
}
