package step

import (
	"context"
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// Cut ends the watches that a fault has silenced, and leaves the rest of the fault in place.
type Cut struct {
	// Name is that of a fault, or the word all.
	Name string `yaml:"cut"`
}

// CutAll returns a step that ends each silenced watch.
func CutAll() *Cut { return &Cut{Name: allFaults} }

// Check implements Step.
func (s *Cut) Check(c *scenario.Checker) error {
	faults, err := checkFaultName(c, "cut", s.Name)
	if err != nil {
		return err
	}
	faults = slices.DeleteFunc(slices.Clone(faults), func(f *scenario.Fault) bool { return !fault.Of(*f).EndsWatches })
	if len(faults) == 0 {
		return c.At("cut").Errorf("cut is for a fault that silences watches, and no such fault is in place")
	}
	for _, f := range faults {
		f.CutLater = true
	}
	return nil
}

// Run implements Step.
func (s *Cut) Run(ctx context.Context, e *env.Env) error {
	faults := activeFaults(e, s.Name)
	if len(faults) == 0 { // submit has had to lift it
		return nil
	}
	if err := e.Begin(ctx, "cut"); err != nil {
		return err
	}
	if err := e.Pause(ctx, e.Baseline.Quiet/3); err != nil { // so that the watches have missed the last change
		return err
	}
	for _, f := range faults {
		e.CutWatches(f)
	}
	return nil
}
