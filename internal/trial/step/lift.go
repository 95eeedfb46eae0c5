package step

import (
	"context"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// allFaults stands for each fault that is in place.
const allFaults = "all"

// Lift ends faults.
type Lift struct {
	// Name is that of a fault, or the word all.
	Name string `yaml:"lift"`
}

// LiftAll returns a step that ends each fault.
func LiftAll() *Lift { return &Lift{Name: allFaults} }

// Check implements Step.
func (s *Lift) Check(c *scenario.Checker) error {
	if _, err := checkFaultName(c, "lift", s.Name); err != nil {
		return err
	}
	maps.DeleteFunc(c.Faults, func(name string, _ []*scenario.Fault) bool { return s.Name == allFaults || s.Name == name })
	return nil
}

// Run implements Step.
func (s *Lift) Run(ctx context.Context, e *env.Env) error {
	faults := activeFaults(e, s.Name)
	if len(faults) == 0 { // submit has had to lift it
		return nil
	}
	action := record.Lift
	if !e.Judged {
		action = record.Hold // to a rule, a fault stands in the way until a Hold ends
	}
	if err := e.Begin(ctx, action); err != nil {
		return err
	}
	return e.Lift(ctx, faults)
}

// checkFaultName returns the faults that the name under a step's key stands for.
func checkFaultName(c *scenario.Checker, key, name string) ([]*scenario.Fault, error) {
	switch {
	case len(c.Faults) == 0:
		return nil, c.At(key).Errorf("no fault is in place to %s", key)
	case name == allFaults:
		return slices.Concat(slices.Collect(maps.Values(c.Faults))...), nil
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Faults)), func(name string) bool { return name == "" })
	return c.Faults[name], oneOf(c, key, name, append(names, allFaults))
}

// activeFaults returns those in place that a name stands for.
func activeFaults(e *env.Env, name string) []*env.Fault {
	return slices.DeleteFunc(e.ActiveFaults(), func(f *env.Fault) bool { return name != allFaults && name != f.Name })
}
