package sweep

import (
	"context"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/trial"
	"github.com/telltale/telltale/internal/trial/step"
)

// This file does the runs with no fault, from which the trials are planned.

// probe chooses a done condition for a workload that has none, from two runs with no fault. It reports whether the sweep can go on.
func (s *sweep) probe(ctx context.Context) bool {
	if len(s.probes()) == 0 {
		s.Console.Progress("running " + s.Workload + " to see what done is")
		worked := s.runWithoutFault(ctx, trial.Probes())
		if !worked {
			return false
		}
	}
	if slices.ContainsFunc(s.probes(), func(r *record.Record) bool { return r.BlockedByRBAC }) {
		return true // the clean runs will report the missing permission
	}
	choice, ok := analysis.ChooseDone(s.probes()...)
	if _, err := workload.Compile(choice.Done); !ok || err != nil {
		s.Error("the workload has no done, and no condition fits the way in which two runs with no fault ended: give one; " + analysis.Unsettled(s.probes()[0]))
		return false
	}
	s.job.Workload.Done = choice.Done
	s.note("the workload has no done, so it is: " + choice.Done)
	return true
}

// checkDone reports whether the workload's done can be used, if it is "true". That would hide every lie of objects that do have a
// status, and would pass a subject that does nothing.
func (s *sweep) checkDone() bool {
	if done, err := workload.Compile(s.job.Workload.Done); err != nil || !done.IsTrue() {
		return true
	}
	why := s.judge.WhyDoneTrueIsRefused(s.clean[trial.FirstClean])
	if why != "" {
		s.Error("done: true is for objects that have no status and that the subject acts on, but with no fault at work " + why)
	}
	return why == ""
}

// runClean does the clean runs that have not been done, and reports whether all worked.
func (s *sweep) runClean(ctx context.Context) bool {
	runs := trial.CleanRuns(trial.Phases(s.job.Workload), s.Terms)
	if len(step.SpecChanges(s.job.Workload, s.subject).All) > 0 {
		runs = append(runs, trial.DryRuns())
	}
	runs = slices.DeleteFunc(runs, func(t trial.Trial) bool { return s.clean[t.Name] != nil })
	if len(runs) == 0 {
		return true
	}
	s.Console.Progress("running " + s.Workload + " with no fault")
	return s.runWithoutFault(ctx, runs)
}

// runWithoutFault does runs with no fault until one goes wrong, and reports whether all worked.
func (s *sweep) runWithoutFault(ctx context.Context, trials []trial.Trial) bool {
	budget := engine.NewBudget(ctx)
	defer budget.Release()
	failed := false
	var runs []rule.Run
	for _, t := range trials {
		runs = append(runs, rule.Run{Trial: t.Name, Clean: true})
	}
	cut := s.round(budget, s.jobs(runs...), func(e *entry) {
		s.Console.Ended(e.Result.ID)
		if e.isError() {
			failed = true
			budget.Release()
		}
	})
	if failed {
		s.Console.Result(s.cleanResult())
	} else if len(cut) > 0 {
		s.Report.NotRun = append(s.Report.NotRun, s.cleanID())
		s.explainCut(ctx, "the time budget ran out during the clean runs, so no trial has run")
	}
	return !failed && len(cut) == 0
}
