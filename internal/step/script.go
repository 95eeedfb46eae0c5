package step

import (
	"slices"

	"github.com/telltale/telltale/internal/record"
)

func stepsOf(phase record.Phase, actions ...record.Action) (steps []record.Step) {
	for _, action := range actions {
		steps = append(steps, record.Step{Phase: phase, Action: action})
	}
	return steps
}

// script lists the steps of a trial.
func script(recipe Recipe) []record.Step {
	const inject, submit, reach, settle, converge, lift = record.Inject, record.Submit, record.Reach, record.Settle, record.Converge, record.Lift
	t, created := recipe.Trial, stepsOf(record.Create, record.Start, submit, reach, settle)
	switch {
	case t.Idle:
		return stepsOf(record.Create, record.Start, submit, record.Rest)
	case t.Probe:
		return stepsOf(record.Create, record.Start, submit, record.Observe)
	case t.Fault.Drifts():
		return append(created, stepsOf(record.Running, inject, record.Mend, reach, settle, converge)...)
	case t.Phase == record.Running:
		return append(created, stepsOf(record.Running, inject, record.Hold, lift, reach, settle, converge)...)
	case t.Fault == record.Stale:
		return slices.Concat(created, stepsOf(record.Delete, submit, reach, settle),
			stepsOf(record.Remake, inject, submit, reach, settle, record.Rewind, lift, reach, settle, converge))
	case t.Phase == record.Remake:
		return slices.Concat(created, stepsOf(record.Delete, inject, submit, reach), stepsOf(record.Remake, submit, reach, settle, converge))
	}
	return wholeLife(recipe)
}

// wholeLife lists the steps of a trial that goes through the phases of a clean run.
func wholeLife(recipe Recipe) (steps []record.Step) {
	t := recipe.Trial
	hit := t.Clean()
	// Some faults need a subject that is running.
	late := t.Fault.Cuts() || t.Fault == record.TokenExpired && !t.Call.Outside()
	for _, phase := range record.Phases() {
		if phase == record.Update && len(recipe.Workload.Update) == 0 || phase == record.Delete && recipe.Baseline.Hangs && !t.Clean() {
			continue
		}
		here := t.Phase == phase
		hit = hit || here
		add := func(wanted bool, actions ...record.Action) {
			if wanted {
				steps = append(steps, stepsOf(phase, actions...)...)
			}
		}
		add(here && !late, record.Inject)
		add(phase == record.Create, record.Start)
		add(here && late, record.Admit, record.Inject)
		add(true, record.Submit)
		add(here, record.Fire)
		add(here && t.Fault.Lasting(), record.Hold, record.Lift)
		add(here && t.Fault.Cuts(), record.Cut, record.Lift, record.Resume)
		add(true, record.Reach, record.Settle)
		// A given object that has been taken away takes with it what was made for it.
		add(hit && (t.Fault != record.Missing || t.Phase == record.Create), record.Converge)
		add(phase == record.Create && (t.Long || here && t.Fault == record.Refused), record.Rest)
	}
	return steps
}
