// Package sweep is telltale sweep and telltale judge. A sweep runs a workload cleanly to learn which calls the
// controller makes, runs it again for each call and fault, and reports what breaks a rule twice.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/spec"
	"github.com/telltale/telltale/internal/step"
	"github.com/telltale/telltale/internal/subject"
)

// cleanName is the name of the clean runs, in a report and for --focus.
const cleanName = "clean"

// sweep is one telltale sweep.
type sweep struct {
	*engine.Engine
	*ledger
	options Options
	subject *subjectfile.File
	// recipe is what all trials have in common.
	recipe step.Recipe
	// pending are the runs that have been given to the engine and have not ended.
	pending map[*spec.Requirement]*entry
	// announced has the members of the findings that have been printed, each with the id that it was printed under.
	announced map[string]string
	// repeats counts how often each run has been starved.
	repeats map[string]int
	// files notices a rebuild of the subject, and abort then ends the sweep.
	files *subject.Files
	abort context.CancelFunc
	// newResults is set once a trial has had a result, or the clean runs have if no trial is to run.
	newResults bool
}

// Run is telltale sweep. It returns the exit status, and an error if no report says what went wrong.
func Run(ctx context.Context, suites []spec.Suite, o Options, stdout io.Writer) (int, error) {
	return new(sweep).run(ctx, suites, o, stdout)
}

// Report is Run for a caller that wants the report. The one in the output folder may be of an earlier sweep.
func Report(ctx context.Context, suites []spec.Suite, o Options, stdout io.Writer) (*report.Report, error) {
	s := &sweep{}
	if _, err := s.run(ctx, suites, o, stdout); err != nil {
		return nil, err
	}
	return s.Report, nil
}

func (s *sweep) run(ctx context.Context, suites []spec.Suite, o Options, stdout io.Writer) (int, error) {
	shard, err := engine.ParseShard(o.Shard)
	w, file, loadErr := o.load(suites)
	if err = errors.Join(err, loadErr); err != nil {
		return report.ExitUsage, err
	}
	*s = sweep{options: o, subject: file, recipe: step.Recipe{Workload: w}, repeats: map[string]int{}}
	s.pending, s.announced = map[*spec.Requirement]*entry{}, map[string]string{}
	if s.Engine, err = engine.Open(o.Common, report.SweepCommand, plane.Envtest, stdout); err != nil {
		return engine.Status(err), err
	}
	defer s.Folder.Release()
	s.Report.Shard, s.Report.FailOnPartial = shard, o.FailOnPartial
	s.ledger = newLedger(index{Header: s.Report, Workload: w.Name, Accepted: w.Accepted, Terms: o.terms(w, file), Rerun: o.rerun(), Out: o.Out}, "")
	s.File, _ = filepath.Abs(o.Workload) // it has been read
	if o.Resume {
		if err := s.resume(); err != nil {
			return report.ExitUsage, err
		}
	} else if err := s.begin(); err != nil {
		return report.ExitError, err
	}
	mine := share(shard, w, file.Name, o.Focus, s.Terms.Strict)
	if failure := s.provision(ctx); failure != nil {
		s.Error(failure.Error())
	} else {
		err = s.explore(ctx, mine)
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
	return s.Finish(ctx, s.newResults)
}

func (s *sweep) provision(ctx context.Context) error {
	if err := engine.Deploy(s.subject, s.note); err != nil {
		return err
	} else if m := s.subject.Manifest; m != nil {
		s.fit(s.recipe.Workload, m)
	}
	return s.Provision(ctx, []spec.Case{{Suite: &spec.Suite{Controllers: s.recipe.Workload.Controllers()}, Subject: s.subject}})
}

// explore does the sweep. It returns an error if the focus selects nothing.
func (s *sweep) explore(ctx context.Context, mine func(record.Trial) bool) error {
	whole := engine.NewBudget(ctx)
	defer whole.Release()
	s.abort = whole.Release
	begun, budget := time.Now(), engine.NewBudget(whole)
	if s.options.Budget > 0 {
		budget.EndAt(begun.Add(s.options.Budget))
	}
	defer budget.Release()
	if s.recipe.Workload.Done == "" && !s.probe(budget) || !s.learnt() && !s.runClean(budget) {
		return nil
	}
	if s.barred {
		s.newResults = true
		s.Console.Result(s.cleanResult())
		s.sumUp()
		return nil
	}
	trials, err := s.choose(mine)
	if err != nil {
		return err
	}
	s.Console.Result(s.cleanResult())
	s.Console.Progress(fmt.Sprintf("the plan: %s on %s; %d to run here%s",
		printable.Count(len(s.plan.trials), "trial"), printable.Count(s.plan.calls, "call"), len(trials), byPhase(trials)))
	if left := s.plan.leftOut(s.Terms.Strict); left != "" {
		s.Console.Progress(left)
	}
	s.files.IgnoreWritten()
	s.newResults = len(trials) == 0
	s.runTrials(whole, budget, begun, trials)
	s.sumUp()
	return nil
}

// byPhase counts trials, to follow a sentence.
func byPhase(trials []judge.Run) (text string) {
	counts := map[record.Phase]int{}
	for _, t := range trials {
		counts[t.Trial.Phase]++
	}
	for _, phase := range record.AllPhases() {
		if counts[phase] > 0 {
			text += fmt.Sprintf(", %d %s", counts[phase], phase)
		}
	}
	return strings.Replace(text, ",", ":", 1)
}

// choose returns the trials that the focus, the level and the shard leave.
func (s *sweep) choose(mine func(record.Trial) bool) (trials []judge.Run, err error) {
	focus := s.options.Focus
	focused := func(name string) func(glob string) bool {
		return func(glob string) bool { return engine.Matches(glob, name) || engine.Matches(glob, s.id(name)) }
	}
	names := []string{cleanName}
	unmatched := slices.DeleteFunc(slices.Clone(focus), focused(cleanName))
	for _, t := range s.plan.trials {
		names, unmatched = append(names, t.Name), slices.DeleteFunc(unmatched, focused(t.Name))
		inLevel := s.Terms.Strict || t.Spared == ""
		if s.done(t) {
			continue
		} else if chosen := slices.ContainsFunc(focus, focused(t.Name)) || len(focus) == 0 && inLevel; chosen && mine(t) {
			trials = append(trials, judge.Run{Trial: t})
		} else if !chosen && inLevel {
			s.Report.NotRun = append(s.Report.NotRun, s.id(t.Name))
		}
	}
	if len(unmatched) > 0 {
		return nil, fmt.Errorf("--focus matches nothing in the plan: %s", yamlfile.Unknown("trial", unmatched[0], names))
	}
	return trials, nil
}

// announce prints a finding. If that was done before it grew, it says only which id the report will have.
func (s *sweep) announce(f *judge.Finding) {
	printed := sets.New[string]()
	for _, id := range f.Deciding {
		printed.Insert(s.announced[id])
		s.announced[id] = f.ID
	}
	if printed.Delete("").Len() == 0 {
		s.Console.Finding(s.findingResult(f))
	}
	for _, id := range sets.List(printed.Delete(f.ID)) {
		s.Console.Progress(fmt.Sprintf("%s has the same cause as %s, under which id both are reported", s.id(id), s.id(f.ID)))
	}
}

// sumUp shows the findings that are left, and counts the trials.
func (s *sweep) sumUp() {
	unused, findings, confirmed := maps.Clone(s.Accepted), s.findings(), 0
	for _, f := range findings {
		for _, id := range f.Members {
			entry, _ := s.Accepted.Find(s.Workload, id)
			delete(unused, entry)
		}
		if f.Stands() {
			confirmed++
		}
		s.announce(f)
	}
	for _, note := range s.waivedNotes() {
		s.Console.Progress("note: " + note)
	}
	var trials, passed, broke, unfired int
	for _, e := range s.Entries {
		if e.Replay > 0 || e.Trial.Clean() {
			continue
		}
		switch trials++; {
		case e.broken() || e.Starved:
		case len(e.Violations) > 0:
			broke++
		case e.Fired:
			passed++
		default:
			unfired++
		}
	}
	s.Console.Progress(fmt.Sprintf("%s: %d passed, %d broke a rule, %d never fired; %s confirmed, %d not",
		printable.Count(trials, "trial"), passed, broke, unfired, printable.Count(confirmed, "finding"), len(findings)-confirmed))
	if s.Report.Shard == nil && len(s.Report.NotRun) == 0 && len(unused) > 0 {
		s.Console.Progress("accepted, but not found this time: " + strings.Join(slices.Sorted(maps.Keys(unused)), ", "))
	}
}
