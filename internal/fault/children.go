package fault

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file has what the faults on a child have in common.

func checkChild(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
	switch {
	case !c.HasRules:
		return here.Errorf("%s is for a requirement with rules, as telltale pin writes it; use the step delete or patch", spec.Effect)
	case spec.Object == "":
		return here.Errorf("%s needs object, such as \"ConfigMap default/settings\"", spec.Effect)
	}
	return c.Names.Kind(spec.Object.Kind(), here.At("object"))
}

// childOf returns the child that a fault names, with no name if any of its kind will do.
func childOf(f *env.Fault) record.Ref {
	child := record.Ref{Kind: f.Spec.Object.Kind()}
	if name := f.Spec.Object.Target(); name != "*" {
		child.Name = name
	}
	return child
}

// hitChild does something to the child that a fault names. If that is not there this time, or admission refuses the change, the
// fault does not fire.
func hitChild(ctx context.Context, e *env.Env, f *env.Fault, change func(*unstructured.Unstructured) error) error {
	f.Object = childOf(f)
	if err := e.Look(ctx); err != nil {
		return err
	}
	victim, found := e.Baseline.Victim(e.Record)
	child := e.Recorder.Stored(victim.UID)
	if !found || child == nil {
		return env.ErrStop
	}
	e.Fire(f) // before the change, since the record is read as it was at this moment
	if err := change(child.DeepCopy()); err != nil {
		e.Unfire(f)
		if env.TurnedDown(err) || apierrors.IsNotFound(err) {
			return env.ErrStop
		}
		return fmt.Errorf("changing %s: %w", victim.Ref, err)
	}
	f.Victim = victim.Ref
	return e.CatchUp(ctx)
}
