package step

import (
	"cmp"
	"context"
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/timing"
	"github.com/telltale/telltale/internal/trial/env"
)

// Inject puts a fault in place.
type Inject struct {
	// Fault says what goes wrong.
	Fault scenario.Fault `yaml:"fault,flow"`
	// As is the name by which lift can end it. In a requirement with rules, the ids of its violations have that name too.
	As string `yaml:"as,omitempty"`
	// Phase is the one in which rules judge it. It is create unless it is given.
	Phase record.Phase `yaml:"phase,omitempty"`
}

// Kind returns that of the fault.
func (s *Inject) Kind() *fault.Kind { return fault.Of(s.Fault) }

// Planned returns the fault as it is before the step has run.
func (s *Inject) Planned(factor timing.Factor) *env.Fault {
	phase := cmp.Or(s.Phase, record.Create)
	return &env.Fault{Fault: fault.Describe(s.Fault, phase, cmp.Or(s.As, string(phase)), factor), Spec: s.Fault, Name: s.As}
}

// Check implements Step.
func (s *Inject) Check(c *scenario.Checker) error {
	if s.As == allFaults || s.As != "" && c.Faults[s.As] != nil {
		return c.At("as").Errorf("the name %s is taken", s.As)
	}
	if s.Phase != "" {
		if err := cmp.Or(c.RequireRules("phase"), oneOf(c, "phase", s.Phase, record.AllPhases())); err != nil {
			return err
		}
	}
	if err := fault.Check(&s.Fault, c); err != nil {
		return err
	}
	c.Faults[s.As] = append(c.Faults[s.As], &s.Fault)
	return nil
}

// Run implements Step.
func (s *Inject) Run(ctx context.Context, e *env.Env) error {
	if s.Phase == record.Remake && e.Phase != record.Remake {
		e.Phase = record.Delete // the objects can be made again only after that
	} else {
		e.Phase = cmp.Or(s.Phase, e.Phase)
	}
	f := e.NextFault()
	if err := e.Begin(ctx, record.Inject); err != nil {
		return err
	}
	e.Logf("from now on: %s", f.Sentence)
	return fault.Inject(ctx, e, f)
}

// oneOf refuses a value of a step's key that is not among the valid ones.
func oneOf[T ~string](c *scenario.Checker, key string, value T, valid []T) error {
	if slices.Contains(valid, value) {
		return nil
	}
	var names []string
	for _, name := range valid {
		names = append(names, string(name))
	}
	return c.At(key).Errorf("%s", yamlfile.Unknown("value of "+key, string(value), names))
}
