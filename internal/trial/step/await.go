package step

import (
	"cmp"
	"context"
	"slices"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Milestone is something for which the step await can wait. Each is one file.
type Milestone struct {
	Name string
	// action is that under which rules find the step in the record.
	action record.Action
	// needsFault skips the wait once no fault is in place, as when submit has had to lift it.
	needsFault bool
	// wait returns env.ErrStop if the later steps would show nothing.
	wait func(context.Context, *env.Env) error
}

func milestones() []*Milestone {
	return []*Milestone{Ready, Fired, Told, OutageOver, Refusals, Watching, Repaired, PodsMissed, PodsSettled, Collected, Done, Quiet, CleanState, Released, Rest, HourOver, SteadyStatus}
}

// Step returns the step that waits for it.
func (m *Milestone) Step() *Await { return &Await{Milestone: m.Name} }

// Await waits for something that an analysis reads from the record. It asserts nothing: the requirement's rules judge what happened meanwhile.
type Await struct {
	// Milestone is what it waits for.
	Milestone string `yaml:"await"`
}

// Milestones lists the values that await takes.
func Milestones() (names []string) {
	for _, m := range milestones() {
		names = append(names, m.Name)
	}
	return names
}

// Check implements Step.
func (s *Await) Check(c *scenario.Checker) error {
	return cmp.Or(c.RequireRules("await"), oneOf(c, "await", s.Milestone, Milestones()))
}

// Run implements Step.
func (s *Await) Run(ctx context.Context, e *env.Env) error {
	m := milestones()[slices.Index(Milestones(), s.Milestone)]
	if m.needsFault && len(e.ActiveFaults()) == 0 {
		return nil
	}
	if err := e.Begin(ctx, m.action); err != nil {
		return err
	}
	return m.wait(ctx, e)
}

// stopUnless turns the result of a wait into a step's error.
func stopUnless(met bool, err error) error {
	if !met && err == nil {
		return env.ErrStop
	}
	return err
}

// seldom asks a condition that works out a state, which takes long, only now and then. In between it says no.
func seldom(e *env.Env, holds func(*record.Record) bool) func(*record.Record) bool {
	var asked record.Time
	return func(r *record.Record) bool {
		if r.End-asked < e.Baseline.Quiet/10 {
			return false
		}
		asked = r.End
		return holds(r)
	}
}
