package sweep

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/plan"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial"
)

// trialNamed returns a trial of the plan, or one with no fault.
func (s *sweep) trialNamed(name string) trial.Trial {
	if place := s.places[name]; place > 0 {
		return s.plan.Trials[place-1].Trial
	}
	clean := slices.Concat(trial.CleanRuns(trial.Phases(s.job.Workload), s.Terms), trial.Probes(), []trial.Trial{trial.DryRuns()})
	return clean[slices.IndexFunc(clean, func(t trial.Trial) bool { return t.Name == name })]
}

// jobFor returns the job that runs a trial.
func (s *sweep) jobFor(name string) trial.Job {
	job := s.job
	job.Baseline, job.Trial = s.judge.Baseline, s.trialNamed(name)
	if isUpgrade(name) {
		job.Base = s.baseSubject
	}
	return job
}

// jobs prepares runs for the engine. They are pending from now on.
func (s *sweep) jobs(runs ...rule.Run) (jobs []engine.Job) {
	for _, run := range runs {
		e, job := &entry{Run: rule.Run{Trial: run.Trial, Clean: run.Clean, Replay: run.Replay}}, s.jobFor(run.Trial)
		job.Record, job.Patient = e.name(), run.Replay > 0
		c := job.Case(s.subject)
		c.Evidence, s.pending[c] = path.Join(report.EvidenceDir, s.id(e.name())), e
		// The first two clean runs share a plane, as trials do, so that whatever one run leaves behind shows as a difference.
		if e.name() == trial.SecondClean && len(jobs) > 0 {
			jobs[0] = append(jobs[0], c)
		} else {
			jobs = append(jobs, engine.Job{c})
		}
	}
	return jobs
}

// round runs jobs. As a run ends, it is entered in the ledger and passed to each. It returns the names of the trials that
// the budget cut off.
func (s *sweep) round(ctx context.Context, jobs []engine.Job, each func(*entry)) (cut []string) {
	s.Console.Expect(len(s.pending))
	for c, result := range s.Check(ctx, jobs) {
		if _, isForSource := s.locating[c]; isForSource {
			s.located(ctx, c, result)
			s.enqueueDue(ctx)
			continue
		}
		if result.Outcome == report.Error && !result.Starved && engine.RanOut(ctx) {
			s.Console.Ended(c.ID())
			continue
		}
		e := s.pending[c]
		delete(s.pending, c)
		e.Result, s.Report.Kubernetes = result, cmp.Or(s.Report.Kubernetes, result.Kubernetes)
		entered := s.finish(ctx, e)
		if !entered {
			continue
		}
		// The remaining clean runs mostly wait, so the planes for the trials are started now. With --focus, few planes may be needed.
		if e.Clean && e.Replay == 0 && !e.isError() && len(s.options.Focus) == 0 {
			if r := s.clean[e.Trial]; r != nil {
				s.adaptTo(r)
			}
			s.Warm(c)
		}
		each(e)
	}
	for _, e := range s.pending {
		if e.Replay == 0 {
			cut = append(cut, e.Trial)
		}
	}
	slices.SortFunc(cut, s.compareTrials)
	clear(s.pending)
	return cut
}

// finish judges a run that has ended and enters it in the ledger. It returns false if the run is to be done again instead.
func (s *sweep) finish(ctx context.Context, e *entry) bool {
	counts := s.checkBuild(e)
	if !counts {
		return false
	}
	if err := s.loadAndJudge(e); err != nil {
		e.Result.Stop(err)
	}
	if e.Result.Starved && ctx.Err() == nil {
		requeued := s.repeat(e)
		if requeued {
			return false
		}
	}
	if err := s.keep(e); err != nil {
		s.Error(err.Error())
	}
	s.newResults = s.newResults || e.Judged && !e.Clean
	return true
}

// checkBuild reports whether a run had the subject with which the sweep began. If the subject has changed, it ends the sweep. If its
// files were only written again, it has the run repeated, which may have seen them half written.
func (s *sweep) checkBuild(e *entry) bool {
	rewritten, err := s.files.Check()
	if err == nil && !rewritten.After(e.Result.Started) || e.Result.Started.IsZero() {
		return true
	}
	if err != nil {
		s.Error(err.Error() + ", so the sweep has stopped, and the runs that were under way do not count; sweep again, or a copy of the build")
		s.abort()
	}
	s.Console.Postponed(e.Result.ID, "the subject's files were written while it ran")
	s.EnqueueFirst(s.jobs(e.Run))
	return false
}

// maxRepeats is how often a run that was starved is done again.
const maxRepeats = 3

// repeat queues a run again that was starved of CPU or lost its plane, and lowers the number of trials at once. It returns false if the
// run has been repeated too often.
func (s *sweep) repeat(e *entry) bool {
	allowed := s.Ease(e.Result)
	if s.repeats[e.name()] == maxRepeats {
		if e.Clean && e.Replay == 0 && !e.isError() {
			e.Result.Stop(stage.ErrStarved)
		}
		return false
	}
	s.repeats[e.name()]++
	cause := stage.ErrStarved.Error()
	if e.isError() {
		cause, _, _ = strings.Cut(e.Result.Message, "\n")
	}
	s.Console.Postponed(e.Result.ID, fmt.Sprintf("%s, so it is repeated, with %s at once", cause, printable.Count(allowed, "trial")))
	s.EnqueueFirst(s.jobs(e.Run))
	return true
}

// explainCut reports an error for runs that were cut off, unless the sweep has ended for another reason than its budget.
func (s *sweep) explainCut(budget context.Context, text string) {
	if engine.RanOut(budget) && len(s.Report.Errors) == 0 {
		s.Report.OutOfBudget = true
		s.Error(text)
	}
}

// runTrials runs trials until the budget ends. The replays that confirm a finding go to the front of the queue, and may run past the budget.
func (s *sweep) runTrials(ctx, budget context.Context, begun time.Time, trials []plan.Trial) {
	pace := pace{began: time.Now(), printed: time.Now()}
	if s.options.Budget > 0 {
		pace.deadline = begun.Add(s.options.Budget)
	}
	s.Console.Brief()
	run := func(ctx context.Context, jobs []engine.Job) []string {
		return s.round(ctx, jobs, func(e *entry) {
			s.showResult(e)
			if ctx.Err() != nil {
				return
			}
			s.EnqueueFirst(append(s.followUpJobs(e), s.linkJobs(e)...))
			if e.Replay > 0 || len(e.Violations) > 0 || s.isLink(e.Trial) {
				s.enqueueDue(ctx)
			}
			pace.count(e, s.trialNamed(e.Trial).Cost)
			pace.show(s.Console, s.pending)
		})
	}
	jobs := s.dueJobs()
	for _, t := range trials {
		jobs = append(jobs, s.jobs(rule.Run{Trial: t.Name})...)
	}
	cut := run(budget, jobs)
	for _, name := range cut {
		s.Report.NotRun = append(s.Report.NotRun, s.id(name))
		if s.repeats[name] > 0 {
			s.explainCut(budget, "the machine or a plane has left "+s.id(name)+" without a result, and the time budget had no room to repeat it")
		}
	}
	if len(cut) > 0 && len(cut) == len(trials) {
		s.explainCut(budget, "the time budget ran out before any trial had ended")
	} else if len(cut) > 0 && ctx.Err() == nil {
		s.Report.OutOfBudget = true
		s.Console.Progress("the time budget ran out, with " + printable.Count(len(cut), "trial") + " not run")
	}
	for more := true; more && ctx.Err() == nil; more = s.compareWithBase(ctx) { // a new member of an old finding needs a replay of its own
		replays := s.dueJobs()
		if len(replays) > 0 && budget.Err() != nil {
			s.Console.Progress("replaying what has broken a rule, past the time budget")
		}
		run(ctx, replays)
	}
}

// dueJobs returns what the findings need now: runs that find their sources, and replays.
func (s *sweep) dueJobs() []engine.Job {
	forSources := s.locate()
	return append(forSources, s.jobs(s.due()...)...)
}

func (s *sweep) enqueueDue(ctx context.Context) {
	if ctx.Err() == nil {
		s.EnqueueFirst(s.dueJobs())
	}
}

// due prints the findings that have been confirmed, and returns the replays that the others need now. A finding first waits for its
// sources, which may join it to another. With a base, none is printed before it is known to be new.
func (s *sweep) due() []rule.Run {
	findings := slices.DeleteFunc(s.findingsSoFar(), func(f *rule.Finding) bool { return len(s.unlocated(f)) > 0 })
	for _, f := range findings {
		if f.Confirmed() && s.baseSubject == nil {
			s.announce(f)
		}
	}
	var pending []rule.Run
	for _, e := range s.pending {
		pending = append(pending, e.Run)
	}
	return rule.Replays(findings, s.runs(), pending)
}
