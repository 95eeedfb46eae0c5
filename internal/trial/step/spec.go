package step

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Spec is one stage in trying the spec of a fault with the effect other-spec. It writes the objects, and waits until it is clear what becomes of them.
type Spec struct {
	// Stage is create-other, delete-other, create-sample, change or change-back, in that order. In place of those, dry-run finds the specs that a sweep can try.
	Stage record.Action `yaml:"spec"`
}

// SpecStages lists those of a trial of another spec, in order.
func SpecStages() []record.Action {
	return []record.Action{record.CreateOther, record.DeleteOther, record.CreateSample, record.ChangeToOther, record.ChangeBack}
}

// Check implements Step.
func (s *Spec) Check(c *scenario.Checker) error {
	if err := cmp.Or(c.RequireRules("spec"), oneOf(c, "spec", s.Stage, append(SpecStages(), DryRun))); err != nil {
		return err
	}
	isOtherSpec := func(f *scenario.Fault) bool { return f.Effect == fault.OtherSpec.Name }
	hasSpec := false
	for _, faults := range c.Faults {
		hasSpec = hasSpec || slices.ContainsFunc(faults, isOtherSpec)
	}
	switch {
	case s.Stage == DryRun && !c.Applied:
		return c.At("spec").Errorf("no earlier step creates the objects")
	case s.Stage == DryRun:
		return nil
	case !hasSpec || !c.Submitted || c.Applied:
		return c.At("spec").Errorf("spec must follow submit: given and a fault with the effect %s, and creates the objects itself", fault.OtherSpec.Name)
	case slices.Index(SpecStages(), s.Stage) != c.SpecStages:
		return c.At("spec").Errorf("the stages of spec come once each, in the order %v", SpecStages())
	}
	c.SpecStages++
	c.Patience += c.File.Recover
	return nil
}

// Run implements Step.
func (s *Spec) Run(ctx context.Context, e *env.Env) error {
	if s.Stage == DryRun {
		return dryRun(ctx, e)
	}
	f := e.Faults[slices.IndexFunc(e.Faults, func(f *env.Fault) bool { return f.Kind == fault.OtherSpec.Name })]
	variants, err := e.Variants(f.Spec.Object, f.Spec.Patch)
	if err != nil {
		return err
	}
	e.Phase = record.Spec
	if err := e.Begin(ctx, s.Stage); err != nil {
		return err
	}
	e.Logf("the stage %s begins", s.Stage)
	var refusal apierrors.APIStatus
	if err := s.write(ctx, e, variants); errors.As(err, &refusal) {
		e.Recorder.SetObstacle(err)
		return stopUnless(false, e.Pause(ctx, e.Baseline.Quiet)) // in which a crash of the webhook shows
	} else if err != nil && !errors.Is(err, env.ErrAlwaysDone) {
		return err
	}
	if err := e.CatchUp(ctx); err != nil {
		return err
	}
	if s.Stage == record.DeleteOther {
		return awaitRemoval(ctx, e)
	}
	return awaitOutcome(ctx, e, s.Stage)
}

func (s *Spec) write(ctx context.Context, e *env.Env, variants []env.Variant) error {
	for _, v := range variants {
		to := v.Sample
		if s.Stage == record.CreateOther || s.Stage == record.ChangeToOther {
			to = v.Other
		}
		if s.Stage == record.DeleteOther && !v.Given { // but the clean-up may need a given object as the sample has it
			continue
		}
		if err := e.Objects.Rewrite(ctx, to); err != nil {
			return err
		}
	}
	switch s.Stage {
	case record.CreateOther:
		return e.Objects.Apply(ctx)
	case record.DeleteOther:
		return e.Objects.Delete(ctx)
	case record.CreateSample:
		return e.Objects.Remake(ctx)
	}
	return nil
}

// awaitRemoval waits until the deleted objects and their children are gone. It takes off finalizers that stay, as a user would:
// the clean-up may need the very thing that the spec lacks.
func awaitRemoval(ctx context.Context, e *env.Env) error {
	b, isGone := e.Baseline, func(r *record.Record) bool { return r.Reached(record.Delete, r.End) }
	patience := b.Recover
	if fresh, _ := b.SpecStage(e.Record, record.CreateOther); !fresh.Works() || b.Hangs {
		patience = b.Linger
	}
	gone, err := e.Await(ctx, patience, isGone)
	if err != nil {
		return err
	}
	if !gone {
		e.Logf("the finalizers are taken off")
		for _, applied := range e.Objects.Applied {
			// If that is refused, the next stage is turned away and says so.
			_ = e.Client.Patch(ctx, applied.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
		}
	}
	if _, err := e.Await(ctx, b.Recover, func(r *record.Record) bool { return !analysis.BeingRemoved(r) }); err != nil {
		return err
	}
	stretch := b.UsualStretch(record.Delete)
	_, err = e.AwaitRest(ctx, stretch, stretch, func(*record.Record) bool { return false })
	return err
}
