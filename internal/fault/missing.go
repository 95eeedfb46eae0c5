package fault

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Missing takes a given object away, and brings it back when it is lifted.
var Missing = &Kind{
	Name: "missing", sentence: "%[1]s is missing", Traits: record.Traits{Lasting: true, Withholds: true},
	Cost: 14 * time.Second, apiKeys: []string{"object"}, check: checkMissing, inject: takeAway,
}

func checkMissing(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
	if spec.Object == "" {
		return here.Errorf("missing needs object, such as \"Secret login\"")
	}
	for _, faults := range c.Faults {
		if slices.ContainsFunc(faults, func(other *scenario.Fault) bool { return other.Effect == spec.Effect }) {
			return here.Errorf("only one object can be missing at a time: lift the other, or leave one out of given")
		}
	}
	var names []string
	for _, o := range slices.Concat(c.Objects, c.Names.Shipped) {
		if spec.Object.Matches(o) {
			return nil
		}
		names = append(names, o.GetKind()+" "+o.GetName())
	}
	return here.At("object").Errorf("%s", yamlfile.Unknown("object", string(spec.Object), names))
}

func takeAway(ctx context.Context, e *env.Env, f *env.Fault) error {
	given, err := e.Objects.FindGiven(f.Spec.Object)
	if err != nil {
		return err
	}
	f.Object = given.Ref()
	f.Object.UID = ""
	f.OnLift(func(ctx context.Context) error { return bringBack(ctx, e, f) })
	e.Fire(f)
	if err := e.Objects.TakeAway(ctx, given); err != nil || !e.Judged || f.Phase == record.Create {
		return err
	}
	return e.Pause(ctx, e.Baseline.Quiet) // so that the subject's cache has seen it go
}

// bringBack creates the object again. One that a finalizer or a webhook has kept was never missing, and the trial shows nothing more.
func bringBack(ctx context.Context, e *env.Env, f *env.Fault) error {
	wasMissing, err := e.Objects.BringBack(ctx)
	switch {
	case err != nil || wasMissing:
		return err
	case !e.Judged:
		return fmt.Errorf("%s never went missing, as a finalizer or a webhook has kept it", f.Spec.Object)
	case f.Phase == record.Delete: // the deletion may be what frees it
		return nil
	}
	return env.ErrStop
}
