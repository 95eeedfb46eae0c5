package fault

import (
	"context"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/input/otherspec"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// OtherSpec breaks nothing. It says which spec the later steps with the key spec try: an object's file with patches or, with no
// object, the workload's update.
var OtherSpec = &Kind{
	Name: "other-spec", sentence: "%[1]s is changed", target: "what the workload updates", NeedsSubject: true, Cost: 10 * time.Second,
	Traits: record.Traits{ChangesSpec: true}, apiKeys: []string{"object", "patch", "then"},
	check: func(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
		objects := slices.Concat(c.File.Apply, c.File.Given)
		switch i := slices.IndexFunc(objects, spec.Object.Matches); {
		case !c.HasRules:
			return here.Errorf("%s is for a requirement with rules, as telltale pin writes it; use the step patch", spec.Effect)
		case spec.Object == "" && (spec.Patch != "" || len(spec.Then) > 0 || len(c.File.ObjectUpdates()) == 0):
			return here.Errorf("%s needs object and patch, or else the key update at the top of the file", spec.Effect)
		case spec.Object == "":
		case i < 0:
			return here.At("object").Errorf("no given or applied object is %s", spec.Object)
		default:
			if _, err := otherspec.Versions(spec.Patches(), objects[i]); err != nil {
				return here.At("patch").Errorf("%v", err)
			}
		}
		return nil
	},
	inject: func(_ context.Context, e *env.Env, f *env.Fault) error {
		changes, err := e.SpecChanges(f.Spec)
		if err != nil {
			return err
		}
		if f.Spec.Object != "" {
			f.Object, f.OfGiven = changes[0][0].Sample.Ref(), changes[0][0].Given
		}
		e.Fire(f)
		return nil
	},
}
