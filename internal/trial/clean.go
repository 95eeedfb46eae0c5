package trial

import (
	"slices"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/trial/step"
)

// CleanName is the name of the clean runs as a whole. The name of each begins with it and a dot.
const CleanName = "clean"

// The names of the runs with no fault.
const (
	// FirstClean and SecondClean are alike, so that what differs between them is known to vary.
	FirstClean  = CleanName + ".1"
	SecondClean = CleanName + ".2"
	// IdleClean applies nothing, and in LongClean the objects stay done for a while.
	IdleClean = CleanName + ".idle"
	LongClean = CleanName + ".long"
	// FirstProbe and SecondProbe come before those if the workload has no done, which is chosen from them.
	FirstProbe  = CleanName + ".probe-1"
	SecondProbe = CleanName + ".probe-2"
	// SpecDryRuns finds the other specs that a sweep can try. Nothing else is learnt from it.
	SpecDryRuns = CleanName + ".specs"
)

// Phases lists those of a workload's clean runs.
func Phases(w *workload.File) []record.Phase {
	return slices.Concat([]record.Phase{record.Create}, record.Updates()[:len(w.Updates)], []record.Phase{record.Delete})
}

// CleanRuns returns the four from which a baseline is learnt. phases are the workload's.
func CleanRuns(phases []record.Phase, terms analysis.Terms) []Trial {
	var usual, long step.List
	for _, phase := range phases {
		steps := step.List{&step.Submit{Phase: phase}, step.Done.Step(), step.Quiet.Step(), step.CleanState.Step()}
		usual, long = append(usual, steps...), append(long, steps...)
		if phase == record.Create {
			long = append(long, step.Rest.Step())
		}
	}
	released := step.List{step.Released.Step()}
	rest := terms.Hold + 4*time.Second
	return []Trial{
		cleanRun(FirstClean, time.Second, usual), cleanRun(SecondClean, time.Second, slices.Concat(usual, released)),
		cleanRun(LongClean, rest, slices.Concat(long, released)),
		cleanRun(IdleClean, rest, step.List{&step.Submit{Phase: step.GivenOnly}, step.Rest.Step()}),
	}
}

// Probes returns the two runs from which a done is chosen.
func Probes() []Trial {
	steps := step.List{&step.Submit{Phase: record.Create}, step.SteadyStatus.Step()}
	return []Trial{cleanRun(FirstProbe, 6*time.Second, steps), cleanRun(SecondProbe, 6*time.Second, steps)}
}

// DryRuns returns the run named SpecDryRuns.
func DryRuns() Trial {
	return cleanRun(SpecDryRuns, 3*time.Second, step.List{&step.Submit{Phase: record.Create}, step.Done.Step(), &step.Spec{Stage: step.DryRun}})
}

func cleanRun(name string, cost time.Duration, steps step.List) Trial {
	return Trial{Name: name, Sentence: "with no fault, the workload is done and can be deleted", Steps: steps, Rules: rule.Names(), Cost: cost}
}

// CleanRecords picks the clean runs out of records by their names, and reports whether all are there.
func CleanRecords(byName map[string]*record.Record) (_ analysis.CleanRuns, complete bool) {
	clean := analysis.CleanRuns{First: byName[FirstClean], Second: byName[SecondClean], Idle: byName[IdleClean], Long: byName[LongClean]}
	clean.Probes = slices.DeleteFunc([]*record.Record{byName[FirstProbe], byName[SecondProbe]}, func(r *record.Record) bool { return r == nil })
	if r := byName[SpecDryRuns]; r != nil {
		clean.SpecChanges = r.SpecChanges
	}
	return clean, !slices.Contains(clean.All(), nil)
}
