package step

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Spec is one stage in trying the spec of a fault with the effect other-spec. It writes the objects, and waits until it is clear what becomes of them.
type Spec struct {
	// Stage is create-other, delete-other, create-sample, change or change-back, in that order. One of the last two may follow change-under-fault. In place of those, dry-run finds the specs that a sweep can try.
	Stage record.Action `yaml:"spec"`
}

// SpecStages lists those of a trial of another spec, in order.
func SpecStages() []record.Action {
	return []record.Action{record.CreateOther, record.DeleteOther, record.CreateSample, record.ChangeToOther, record.ChangeBack}
}

// Check implements Step.
func (s *Spec) Check(c *scenario.Checker) error {
	if err := cmp.Or(c.RequireRules("spec"), oneOf(c, "spec", s.Stage, append(SpecStages(), record.ChangeUnderFault, DryRun))); err != nil {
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
	case s.Stage == record.ChangeUnderFault:
		if next := SpecStages()[c.SpecStages:]; len(next) == 0 || !next[0].ChangesSpec() || len(c.Faults) < 2 {
			return c.At("spec").Errorf("%s must follow a fault with a name of its own, and come before %s or %s", s.Stage, record.ChangeToOther, record.ChangeBack)
		}
		c.Patience += c.File.Recover
		return nil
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
	f := e.Faults[slices.IndexFunc(e.Faults, func(f *env.Fault) bool { return f.ChangesSpec })]
	changes, err := e.SpecChanges(f.Spec)
	if err != nil {
		return err
	}
	e.Phase = record.Spec
	if err := e.Begin(ctx, s.Stage); err != nil {
		return err
	}
	e.Logf("the stage %s begins", s.Stage)
	var refusal apierrors.APIStatus
	if err := s.write(ctx, e, changes); errors.As(err, &refusal) {
		e.Recorder.SetObstacle(err)
		return stopUnless(false, e.Pause(ctx, e.Baseline.Quiet)) // in which a crash of the webhook shows
	} else if err != nil && !errors.Is(err, env.ErrAlwaysDone) {
		return err
	}
	if err := e.CatchUp(ctx); err != nil {
		return err
	}
	switch s.Stage {
	case record.DeleteOther:
		return awaitRemoval(ctx, e)
	case record.ChangeUnderFault:
		return awaitFault(ctx, e)
	}
	return awaitOutcome(ctx, e, s.Stage)
}

// write gives the objects the spec of the stage. Only the stage ChangeToOther goes through the changes one by one.
func (s *Spec) write(ctx context.Context, e *env.Env, changes [][]env.Variant) error {
	_, changed := e.Record.Step(record.Spec, record.ChangeToOther)
	toOther := s.Stage == record.CreateOther || s.Stage == record.ChangeToOther || s.Stage == record.ChangeUnderFault && !changed
	if _, underFault := e.Record.Step(record.Spec, record.ChangeUnderFault); s.Stage != record.ChangeToOther || underFault {
		changes = changes[len(changes)-1:]
	}
	for i, variants := range changes {
		if i > 0 {
			if err := e.Settle(ctx); err != nil {
				return err
			}
		}
		for _, v := range variants {
			to := v.Sample
			if toOther {
				to = v.Other
			}
			if s.Stage == record.DeleteOther && !v.Given { // but the clean-up may need a given object as the sample has it
				continue
			}
			if err := e.Objects.Rewrite(ctx, to); err != nil {
				return err
			}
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
