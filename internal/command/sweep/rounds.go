package sweep

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/spec"
	"github.com/telltale/telltale/internal/step"
)

// cases prepares runs, which are pending from now on.
func (s *sweep) cases(runs []judge.Run) (groups [][]spec.Case) {
	for _, run := range runs {
		e, recipe := &entry{Run: run}, s.recipe
		recipe.Baseline, recipe.Trial, recipe.Record = s.baseline, run.Trial, e.name()
		c := recipe.Case()
		c.Subject, c.Evidence = s.subject, path.Join(report.EvidenceDir, s.id(e.name()))
		// The first two clean runs share a plane, as trials do, so that what one run leaves to the next is seen to be unstable.
		if s.pending[c.Requirement] = e; e.name() == cleanName+".2" && len(groups) > 0 {
			groups[0] = append(groups[0], c)
		} else {
			groups = append(groups, []spec.Case{c})
		}
	}
	return groups
}

// round does runs, enters them in the ledger as they end, and calls each. It returns the trials that the budget cut off.
func (s *sweep) round(ctx context.Context, groups [][]spec.Case, each func(*entry)) (cut []record.Trial) {
	s.Console.Expect(len(s.pending))
	s.Check(ctx, groups, func(c spec.Case, result report.Result) {
		e := s.pending[c.Requirement]
		delete(s.pending, c.Requirement)
		e.Result, s.Report.Kubernetes = result, cmp.Or(s.Report.Kubernetes, result.Kubernetes)
		if !s.sameBuild(e) {
			return
		}
		if err := s.hear(e); err != nil {
			e.Result.Stop(err)
		}
		if e.Result.Starved && ctx.Err() == nil && s.repeat(e) {
			return
		}
		if err := s.keep(e); err != nil {
			s.Error(err.Error())
		}
		s.newResults = s.newResults || e.Judged && !e.Trial.Clean()
		// The other runs with no fault leave the processor idle. A focus may leave too few trials for so many planes.
		if e.Trial.Clean() && e.Replay == 0 && !e.broken() && len(s.options.Focus) == 0 {
			s.Warm(c)
		}
		each(e)
	})
	for _, e := range s.pending {
		if e.Replay == 0 {
			cut = append(cut, e.Trial)
		}
	}
	slices.SortFunc(cut, func(a, b record.Trial) int { return cmp.Compare(s.places[a.Name], s.places[b.Name]) })
	clear(s.pending)
	return cut
}

// sameBuild reports whether a run had the subject with which the sweep began. If the subject has changed, it ends the sweep. If its
// files were only written again, it has the run repeated, which may have seen them half written.
func (s *sweep) sameBuild(e *entry) bool {
	rewritten, err := s.files.Check()
	if err == nil && !rewritten.After(e.Result.Started) || e.Result.Started.IsZero() {
		return true
	}
	if err != nil {
		s.Error(err.Error() + ", so the sweep has stopped, and the runs that were under way do not count; sweep again, or a copy of the build")
		s.abort()
	}
	s.Console.Postponed(e.Result.ID, "the subject's files were written while it ran")
	s.Rush(s.cases([]judge.Run{{Trial: e.Trial, Replay: e.Replay}}))
	return false
}

// maxRepeats is how often a run that was starved is done again.
const maxRepeats = 3

// repeat has a run that was starved, or lost its plane, done again, beside fewer others. It reports whether there is any point in that.
func (s *sweep) repeat(e *entry) bool {
	allowed := s.Ease(e.Result)
	if s.repeats[e.name()] == maxRepeats {
		if e.Trial.Clean() && e.Replay == 0 && !e.broken() {
			e.Result.Stop(step.ErrStarved)
		}
		return false
	}
	s.repeats[e.name()]++
	cause := step.ErrStarved.Error()
	if e.broken() {
		cause, _, _ = strings.Cut(e.Result.Message, "\n")
	}
	s.Console.Postponed(e.Result.ID, fmt.Sprintf("%s, so it is repeated, with %s at once", cause, printable.Count(allowed, "trial")))
	s.Rush(s.cases([]judge.Run{{Trial: e.Trial, Replay: e.Replay}}))
	return true
}

// probe chooses a done, and reports whether the sweep can go on.
func (s *sweep) probe(ctx context.Context) bool {
	if len(s.probes) == 0 {
		s.Console.Progress("running " + s.Workload + " to see what done is")
		if !s.faultless(ctx, record.Trial{Name: cleanName + ".probe-1", Probe: true}, record.Trial{Name: cleanName + ".probe-2", Probe: true}) {
			return false
		}
	}
	if slices.ContainsFunc(s.probes, func(r *record.Record) bool { return r.Barred }) {
		return true // the clean runs will show that
	}
	choice, ok := judge.ChooseDone(s.probes...)
	if _, err := workload.Compile(choice.Done); !ok || err != nil {
		s.Error("the workload has no done, and no condition fits the way in which two runs with no fault ended: give one; " + judge.Unsettled(s.probes[0]))
		return false
	}
	s.recipe.Workload.Done = choice.Done
	s.note("the workload has no done, so it is: " + choice.Done)
	return true
}

// runClean reports whether all clean runs worked.
func (s *sweep) runClean(ctx context.Context) bool {
	s.Console.Progress("running " + s.Workload + " with no fault")
	return s.faultless(ctx, record.Trial{Name: cleanName + ".1"}, record.Trial{Name: cleanName + ".2"},
		record.Trial{Name: cleanName + ".long", Long: true}, record.Trial{Name: cleanName + ".idle", Idle: true})
}

// faultless does runs with no fault until one goes wrong, and reports whether all worked.
func (s *sweep) faultless(ctx context.Context, trials ...record.Trial) bool {
	budget := engine.NewBudget(ctx)
	defer budget.Release()
	failed := false
	var runs []judge.Run
	for _, t := range trials {
		runs = append(runs, judge.Run{Trial: t})
	}
	cut := s.round(budget, s.cases(runs), func(e *entry) {
		if s.Console.Ended(e.Result.ID); e.broken() {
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

// explainCut reports an error for runs that were cut off, unless the sweep has ended for another reason than its budget.
func (s *sweep) explainCut(budget context.Context, text string) {
	if engine.RanOut(budget) && len(s.Report.Errors) == 0 {
		s.Error(text)
	}
}

// runTrials runs trials within the budget, and before the next of them the replays that their findings need. Replays go on past the budget.
func (s *sweep) runTrials(ctx, budget context.Context, begun time.Time, trials []judge.Run) {
	pace := pace{began: time.Now(), printed: time.Now()}
	if s.options.Budget > 0 {
		pace.deadline = begun.Add(s.options.Budget)
	}
	s.Console.Brief()
	run := func(ctx context.Context, runs []judge.Run) []record.Trial {
		return s.round(ctx, pace.add(s.cases(runs)), func(e *entry) {
			s.showResult(e)
			if ctx.Err() != nil {
				return
			}
			if e.Replay > 0 || len(e.Violations) > 0 {
				s.Rush(pace.add(s.cases(s.due())))
			}
			pace.show(s.Console, maps.Keys(s.pending))
		})
	}
	cut := run(budget, append(s.due(), trials...))
	for _, t := range cut {
		s.Report.NotRun = append(s.Report.NotRun, s.id(t.Name))
		if s.repeats[t.Name] > 0 {
			s.explainCut(budget, "the machine or a plane has left "+s.id(t.Name)+" without a result, and the time budget had no room to repeat it")
		}
	}
	if len(cut) > 0 && len(cut) == len(trials) {
		s.explainCut(budget, "the time budget ran out before any trial had ended")
	} else if len(cut) > 0 && ctx.Err() == nil {
		s.Console.Progress("the time budget ran out, with " + printable.Count(len(cut), "trial") + " not run")
	}
	if replays := s.due(); len(replays) > 0 && ctx.Err() == nil {
		s.Console.Progress("replaying what has broken a rule, past the time budget")
		run(ctx, replays)
	}
}

func (s *sweep) showResult(e *entry) {
	switch {
	case e.Replay > 0 && e.Judged:
		s.Console.Pending(e.Result.ID, "the replay shows "+e.shows())
	case len(e.Violations) > 0:
		s.Console.Pending(e.Result.ID, "seems to show "+e.shows())
	default:
		s.Console.Result(s.trialResult(e))
	}
}

// due prints the findings that have been confirmed, and returns the replays that the others need now.
func (s *sweep) due() []judge.Run {
	findings := s.findings()
	for _, f := range findings {
		if f.Confirmed() {
			s.announce(f)
		}
	}
	var pending []judge.Run
	for _, e := range s.pending {
		pending = append(pending, e.Run)
	}
	return judge.Replays(findings, s.runs(), pending)
}
