package fault

import (
	"context"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/input/otherspec"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// OtherSpec breaks nothing. It says which spec the later steps with the key spec try: an object's file with a patch or, with no
// object, the workload's update.
var OtherSpec = &Kind{
	Name: "other-spec", sentence: "%[1]s is changed", target: "what the workload updates", NeedsSubject: true, Cost: 10 * time.Second,
	apiKeys: []string{"object", "patch"},
	check: func(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
		objects := slices.Concat(c.File.Apply, c.File.Given)
		switch i := slices.IndexFunc(objects, spec.Object.Matches); {
		case !c.HasRules:
			return here.Errorf("%s is for a requirement with rules, as telltale pin writes it; use the step patch", spec.Effect)
		case spec.Object == "" && (spec.Patch != "" || len(c.File.Update) == 0):
			return here.Errorf("%s needs object and patch, or else the key update at the top of the file", spec.Effect)
		case spec.Object == "":
		case i < 0:
			return here.At("object").Errorf("no given or applied object is %s", spec.Object)
		default:
			if _, err := otherspec.Apply(spec.Patch, objects[i]); err != nil {
				return here.At("patch").Errorf("%v", err)
			}
		}
		return nil
	},
	inject: func(_ context.Context, e *env.Env, f *env.Fault) error {
		variants, err := e.Variants(f.Spec.Object, f.Spec.Patch)
		if err != nil {
			return err
		}
		if f.Spec.Object != "" {
			f.Object = variants[0].Sample.Ref()
		}
		e.Fire(f)
		return nil
	},
}
