package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plan"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/trial"
)

// This file is --base: it finds out which findings an earlier build has too, and has the subject take over from that build.

const (
	// maxBaseRuns is how often the base is run for a violation that it does not show, which may be a race.
	maxBaseRuns = 5
	oldReason   = "the base has it too"
)

// loadBase reads the subject with the build of --base, if that is given. It is an image if the subject's own is.
func (o Options) loadBase(suites subjectfile.Catalog, w *workload.File, own *subjectfile.File) (*subjectfile.File, error) {
	if o.Base == "" {
		return nil, nil //nolint:nilnil // no base is no error
	}
	build := o.Build
	build.Binary, build.Defect, build.Kubernetes = o.Base, "", o.Source.Release()
	if own.Image != "" {
		build.Binary, build.Image = "", o.Base
	}
	file, _, err := build.Load(suites, &w.Setting, plane.Envtest)
	if err == nil {
		err = subject.CheckProgram(file)
	}
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	return file, nil
}

// deployBase has the base run on the planes of the subject, which have that one's manifest and certificates.
func (s *sweep) deployBase() {
	base := s.baseSubject
	if base == nil {
		return
	}
	base.Isolated, base.FixedPorts = s.subject.Isolated, s.subject.FixedPorts
	if s.subject.Manifest != nil {
		shared := *s.subject.Manifest
		shared.Containers = base.Manifest.Containers
		base.Manifest = &shared
	}
}

// compareWithBase runs the base through the trials of the findings' members that it has not been asked about. It reports whether there were any.
func (s *sweep) compareWithBase(ctx context.Context) bool {
	asked := map[string][]rule.Occurrence{}
	for _, f := range s.findings() {
		for _, o := range f.Occurrences {
			if _, known := s.OnBase[o.ID]; !known && f.Reason == "" && slices.Contains(f.Deciding, o.ID) && o.CanBeOld() && !isUpgrade(o.Run.Trial) {
				asked[o.ID] = append(asked[o.ID], o)
			}
		}
	}
	if s.baseSubject == nil || len(asked) == 0 || ctx.Err() != nil {
		return false
	}
	s.Console.Progress("looking for " + printable.Count(len(asked), "violation") + " on the base")
	works := s.baseWorks(ctx)
	for try := 0; ; try++ {
		maps.DeleteFunc(asked, func(id string, occurrences []rule.Occurrence) bool {
			s.OnBase[id] = slices.ContainsFunc(occurrences, s.base.hasShown)
			return s.OnBase[id]
		})
		if len(asked) == 0 || try == maxBaseRuns || !works || ctx.Err() != nil {
			return true
		}
		s.replayOnBase(ctx, asked, try)
	}
}

func isUpgrade(trial string) bool { return trial == plan.Upgrade().Name }

// withoutImpossibleUpgrade leaves the upgrade out of the trials if the base cannot make the objects.
func (s *sweep) withoutImpossibleUpgrade(ctx context.Context, trials []plan.Trial) []plan.Trial {
	i := slices.IndexFunc(trials, func(t plan.Trial) bool { return isUpgrade(t.Name) })
	if i < 0 || s.baseWorks(ctx) && !s.base.judge.BlockedByRBAC() {
		return trials
	}
	s.Report.NotRun = append(s.Report.NotRun, s.id(trials[i].Name))
	return slices.Delete(trials, i, i+1)
}

// baseWorks reports whether the base gets through its clean runs, which the first call makes.
func (s *sweep) baseWorks(ctx context.Context) bool {
	if s.base == nil {
		s.OnBase = map[string]bool{}
		s.Console.Progress("running the base with no fault")
		if err := s.learnBase(ctx); err != nil && ctx.Err() == nil {
			s.note("every finding counts as new, and no upgrade is tried, since the base does not get through a run with no fault: " + err.Error())
		}
	}
	return s.base.learnt()
}

// learnBase makes the base's own clean runs. Against the subject's, it would seem to lack whatever the subject has gained.
func (s *sweep) learnBase(ctx context.Context) error {
	b := newSweep(s.options, s.baseSubject, s.job)
	b.Engine, b.abort, s.base = s.Engine, s.abort, b
	b.ledger = newLedger(index{Header: s.Report, Workload: s.id("base"), Terms: s.Terms, Notes: slices.Clone(s.Notes)}, "")
	dir, err := scratch.New()
	if err != nil {
		return err
	}
	s.Defer(dir.Remove)
	b.dir, b.job.Out = dir.Path, dir.Path
	b.files, err = subject.ReadFiles(b.subject)
	if err != nil {
		return err
	}
	var runs []rule.Run
	for _, t := range trial.CleanRuns(trial.Phases(s.job.Workload), s.Terms) {
		runs = append(runs, rule.Run{Trial: t.Name, Clean: true})
	}
	b.round(ctx, b.jobs(runs...), func(e *entry) { s.Console.Ended(e.Result.ID) })
	if i := slices.IndexFunc(b.Entries, (*entry).isError); i >= 0 {
		return errors.New(b.Entries[i].Result.Cause)
	}
	return nil
}

// replayOnBase runs one trial for each member. Each try takes the next of the trials that show it.
func (s *sweep) replayOnBase(ctx context.Context, members map[string][]rule.Occurrence, try int) {
	var runs []rule.Run
	for _, id := range slices.Sorted(maps.Keys(members)) {
		shown := members[id][try%len(members[id])].Run
		if !slices.ContainsFunc(runs, func(run rule.Run) bool { return run.Trial == shown.Trial }) {
			runs = append(runs, rule.Run{Trial: shown.Trial, Clean: shown.Clean, Replay: s.base.lastReplay(shown.Trial) + 1})
		}
	}
	s.base.plan, s.base.places = s.plan, s.places
	s.base.round(ctx, s.base.jobs(runs...), func(e *entry) { s.Console.Pending(e.Result.ID, "the base shows "+e.shows()) })
}

func (l *ledger) lastReplay(trial string) (n int) {
	for _, e := range l.Entries {
		if e.Trial == trial {
			n = max(n, e.Replay)
		}
	}
	return n
}

// hasShown reports whether one of the ledger's runs has the violation of an occurrence.
func (l *ledger) hasShown(o rule.Occurrence) bool {
	return slices.ContainsFunc(l.Entries, func(e *entry) bool {
		return slices.ContainsFunc(e.Violations, func(v rule.Violation) bool { return v.ID() == o.Violation.ID() && v.Detail == o.Detail })
	})
}
