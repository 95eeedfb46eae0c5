// Package sweep is telltale sweep and telltale judge. A sweep runs a workload cleanly to learn which calls the
// controller makes, runs it again for each call and fault, and reports what breaks a rule.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plan"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stack"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/trial"
)

// sweep is one telltale sweep.
type sweep struct {
	*engine.Engine
	*ledger
	options Options
	subject *subjectfile.File
	// job is what the jobs of all trials have in common.
	job trial.Job
	// pending are the runs that have been given to the engine and have not ended.
	pending map[*stage.Case]*entry
	// locating are the cases that have been given to the engine to find a source, with the sourceKey of each.
	locating   map[*stage.Case]string
	repository stack.Repository
	// baseSubject is the subject with the program of --base, if that is given. base runs it, once there is a finding to look for.
	baseSubject *subjectfile.File
	base        *sweep
	// announced has the members of the findings that have been printed, each with the id that it was printed under.
	announced map[string]string
	// repeats counts how often each run has been starved.
	repeats map[string]int
	// files notices a rebuild of the subject, and abort then ends the sweep.
	files *subject.Files
	abort context.CancelFunc
	// newResults is set once a trial has had a result, or the clean runs have if no trial is to run.
	newResults bool
	// freeAtStart is the memory that was available before any plane was started.
	freeAtStart uint64
}

func newSweep(o Options, file *subjectfile.File, job trial.Job) *sweep {
	return &sweep{
		options: o, subject: file, job: job, freeAtStart: freeMemory(),
		pending: map[*stage.Case]*entry{}, locating: map[*stage.Case]string{}, announced: map[string]string{}, repeats: map[string]int{},
	}
}

// Run is telltale sweep. It returns the exit status, and an error if no report says what went wrong.
func Run(ctx context.Context, suites subjectfile.Catalog, o Options, stdout io.Writer) (int, error) {
	return new(sweep).run(ctx, suites, o, stdout)
}

// Report is Run for a caller that wants the report. The one in the output folder may be of an earlier sweep.
func Report(ctx context.Context, suites subjectfile.Catalog, o Options, stdout io.Writer) (*report.Report, error) {
	s := &sweep{}
	if _, err := s.run(ctx, suites, o, stdout); err != nil {
		return nil, err
	}
	return s.Report, nil
}

func (s *sweep) run(ctx context.Context, suites subjectfile.Catalog, o Options, stdout io.Writer) (int, error) {
	shard, err := engine.ParseShard(o.Shard)
	w, file, loadErr := o.load(suites)
	if err := errors.Join(err, loadErr); err != nil {
		return report.ExitUsage, err
	}
	*s = *newSweep(o, file, trial.Job{Workload: w})
	s.repository = stack.RepositoryOf(o.Workload)
	s.baseSubject, err = o.loadBase(suites, w, file)
	if err != nil {
		return report.ExitUsage, err
	}
	s.Engine, err = engine.Open(o.Common, report.SweepCommand, plane.Envtest, stdout)
	if err != nil {
		return engine.Status(err), err
	}
	defer s.Folder.Release()
	s.Report.Shard, s.Report.FailOnPartial = shard, o.FailOnPartial
	s.ledger = newLedger(index{Header: s.Report, Workload: w.Name, Accepted: w.Accepted, Terms: o.terms(w, file), Rerun: o.rerun(), Out: o.Out}, "")
	s.HasBase = o.Base != ""
	s.File, _ = filepath.Abs(o.Workload) // it has been read
	s.fillHeader()
	if err := s.fetchImages(ctx); err != nil {
		return engine.Status(errors.Join(err, ctx.Err())), err
	}
	if err := subject.BuildPackage(ctx, file, s.Source); err != nil {
		return engine.Status(errors.Join(err, ctx.Err())), err
	}
	if o.Resume {
		if err := s.resume(); err != nil {
			return report.ExitUsage, err
		}
	} else if err := s.begin(); err != nil {
		return report.ExitError, err
	}
	mine := shardOf(shard, w, file.Name, o.Focus, s.Terms.Strict)
	failure := s.provision(ctx)
	if failure != nil {
		s.Error(failure.Error())
	} else {
		err = s.runAll(ctx, mine)
	}
	s.Close(ctx)
	if err != nil {
		return report.ExitUsage, errors.Join(err, s.Folder.Discard())
	}
	s.Done = w.Done
	if err := record.Save(s.dir, indexName, &s.index); err != nil {
		s.Error(err.Error())
	}
	s.conclude()
	status, err := s.Finish(ctx, s.newResults)
	if o.Keep && s.newResults && err == nil && ctx.Err() == nil {
		s.dir = s.Folder.Path
		err = s.keepPlane(ctx, stdout)
	}
	return status, err
}

// fetchImages comes before the sweep's origin is known, of which an image's digest is a part.
func (s *sweep) fetchImages(ctx context.Context) error {
	if err := subject.FetchImage(ctx, s.subject, s.Source); err != nil || s.baseSubject == nil {
		return err
	}
	return subject.FetchImage(ctx, s.baseSubject, s.Source)
}

func (s *sweep) provision(ctx context.Context) error {
	if err := engine.Deploy(s.subject, s.note); err != nil {
		return err
	}
	s.deployBase()
	if m := s.subject.Manifest; m != nil {
		s.fitSample(s.job.Workload, m)
	}
	return s.Provision(ctx, []*stage.Case{s.job.Case(s.subject)})
}

// runAll does the sweep. It returns an error if the focus selects nothing.
func (s *sweep) runAll(ctx context.Context, mine func(plan.Trial) bool) error {
	whole := engine.NewBudget(ctx)
	defer whole.Release()
	s.abort = whole.Release
	s.allowSkipping(ctx)
	begun, budget := time.Now(), engine.NewBudget(whole)
	if s.options.Budget > 0 {
		budget.EndAt(begun.Add(s.options.Budget))
	}
	defer budget.Release()
	ready := true
	if s.job.Workload.Done == "" {
		ready = s.probe(budget)
	}
	if ready {
		ready = s.runClean(budget)
	}
	if !ready {
		return nil
	}
	s.adaptTo(s.clean[trial.FirstClean])
	if s.judge.BlockedByRBAC() {
		s.newResults = true
		s.Console.Result(s.cleanResult())
		s.runTrials(whole, budget, begun, nil)
		s.summarize()
		return nil
	}
	if !s.checkDone() {
		return nil
	}
	trials, err := s.choose(mine)
	if err != nil {
		return err
	}
	s.Console.Result(s.cleanResult())
	s.Console.Progress(fmt.Sprintf("the plan: %s on %s; %d to run here%s",
		printable.Count(len(s.trialsOfLevel()), "trial"), printable.Count(s.plan.Calls, "call"), len(trials), byPhase(trials)))
	s.files.IgnoreWritten()
	s.newResults = len(trials) == 0
	s.runTrials(whole, budget, begun, s.withoutImpossibleUpgrade(whole, trials))
	s.summarize()
	return nil
}
