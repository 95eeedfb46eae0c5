package step

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/otherspec"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial/env"
)

// DryRun is the value of spec that asks the apiserver and the webhooks which changes they accept, and puts those into the record.
const DryRun record.Action = "dry-run"

// SpecChanges lists those that the CRDs of a subject allow for a workload.
func SpecChanges(w *workload.File, subject *subjectfile.File) record.SpecChanges {
	crds, _ := (&stage.Case{Subject: subject}).CRDs() // the plane reports a CRD that cannot be read
	return otherspec.List(w, crds)
}

func dryRun(ctx context.Context, e *env.Env) error {
	if err := e.Begin(ctx, DryRun); err != nil {
		return err
	}
	changes := SpecChanges(e.Workload, e.Subject.File)
	// A patch goes into records and reports as it is, so it must have no secret from a sample in it.
	listed := slices.DeleteFunc(changes.All, func(c record.SpecChange) bool { return e.Secrets.String(c.Patch) != c.Patch })
	changes.All = nil
	results := map[string]bool{}
	for _, applied := range e.Objects.Applied {
		if stored := e.Recorder.Stored(applied.GetUID()); stored != nil {
			results[resultOf(env.Object{Unstructured: stored})] = true
		}
	}
	for _, c := range listed {
		steps, err := e.SpecChanges(scenario.Fault{Object: scenario.Pattern(c.Object), Patch: c.Patch})
		if err != nil { // a value from another sample has a variable that the workload lacks
			continue
		}
		repeats := false
		for _, v := range steps[len(steps)-1] {
			// A webhook that fails has not turned the change down. The trial then shows whether it has crashed.
			patched := env.Object{Unstructured: v.Other.DeepCopy()}
			updateErr := e.Client.Patch(ctx, patched.Unstructured, client.MergeFrom(v.Sample.Unstructured), client.DryRunAll)
			createErr := updateErr
			if !v.Given { // that the object exists already is found out last
				createErr = e.Client.Create(ctx, v.Other.DeepCopy(), client.DryRunAll)
			}
			c.NoCreate, c.NoUpdate = c.NoCreate || env.TurnedDown(createErr), c.NoUpdate || env.TurnedDown(updateErr)
			if updateErr == nil && !v.Given && c.Object != "" {
				repeats, results[resultOf(patched)] = results[resultOf(patched)], true
			}
		}
		// An update is merged into what is stored, so only a create can empty an object that has got defaults.
		if repeats && c.How == otherspec.Emptied {
			repeats, c.NoUpdate = false, true
		}
		if !repeats {
			changes.All = append(changes.All, c)
		}
	}
	e.Script.SpecChanges = changes
	return context.Cause(ctx)
}

// resultOf is the same for two changes that come to the same spec, once defaults are filled in.
func resultOf(o env.Object) string {
	return o.Ref().String() + string(printable.JSON(o.Object["spec"]))
}
