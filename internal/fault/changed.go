package fault

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Changed gives another value to one field of an object that the subject has made.
var Changed = &Kind{
	Name: "changed", sentence: "%[1]s is changed", Traits: record.Traits{HitsChild: true}, NeedsSubject: true,
	Cost: time.Second, apiKeys: []string{"object", "field"},
	check: func(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
		if err := checkChild(spec, c, here); err != nil || strings.HasPrefix(spec.Field, "/") {
			return err
		}
		return here.Errorf("changed needs field, a JSON pointer such as /data/key")
	},
	inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
		return hitChild(ctx, e, f, func(child *unstructured.Unstructured) error {
			patch := printable.JSON([]analysis.Replacement{analysis.Tampering(child, f.Field)})
			return e.Client.Patch(ctx, child, client.RawPatch(types.JSONPatchType, []byte(patch)))
		})
	},
}
