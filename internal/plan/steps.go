package plan

import (
	"slices"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// This file has the lists of steps that several planners use.

// await returns a step for each milestone.
func await(milestones ...*step.Milestone) (steps step.List) {
	for _, m := range milestones {
		steps = append(steps, m.Step())
	}
	return steps
}

// submit returns the steps that take the objects through a phase, with no fault in it.
func submit(phase record.Phase) step.List {
	return append(step.List{&step.Submit{Phase: phase}}, await(step.Done, step.Quiet)...)
}

// recovery returns the steps that see whether the subject gets back to the state of the clean runs.
func recovery() step.List { return await(step.Done, step.Quiet, step.CleanState) }

// holdAndLift returns the steps that follow a lasting fault.
func holdAndLift() step.List { return step.List{step.Told.Step(), step.LiftAll()} }

// wholeLife returns the steps of a trial that goes through the phases of a clean run, and has its fault in one of them. afterFiring
// are the steps that follow once that has fired.
func (c cleanRuns) wholeLife(f *step.Inject, afterFiring step.List) (steps step.List) {
	kind, injected := f.Kind(), false
	for _, phase := range c.phases() {
		if phase == f.Phase {
			if kind.NeedsSubject {
				steps = append(steps, step.Ready.Step())
			}
			steps = slices.Concat(steps, step.List{f, &step.Submit{Phase: phase}, step.Fired.Step()}, afterFiring, await(step.Done, step.Quiet))
			injected = true
		} else {
			steps = append(steps, submit(phase)...)
		}
		// A given object that is taken away later than the start takes with it what was made for it, so the state may differ.
		if injected && (!kind.Withholds || f.Phase == record.Create) {
			steps = append(steps, step.CleanState.Step())
		}
	}
	return steps
}
