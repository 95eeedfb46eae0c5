package sweep

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plan"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/trial"
)

// The names of the other files among the records. They cannot clash with a trial's name, which always has a dot.
const (
	indexName  = "index"
	originName = "origin"
	// resultSuffix is added to the name of a run's record to name its saved entry.
	resultSuffix = ".result"
)

// index is all that is needed, besides the records, to judge a sweep.
type index struct {
	// Header is the report without its results.
	Header   *report.Report
	Workload string
	// File is the workload's, and Done its condition or the one that was chosen. They are for telltale pin.
	File, Done string
	Accepted   workload.Accepted
	Terms      analysis.Terms
	// Rerun is the command that sweeps again, and Out the folder that it was given.
	Rerun []string
	Out   string
	// Notes are about the whole sweep.
	Notes []string `json:",omitempty"`
	// HasBase says that --base was given, and so the plan has the upgrade.
	HasBase bool `json:",omitempty"`
	// OnBase says, for each member of a finding that the build of --base was run for, whether that has it too.
	OnBase map[string]bool `json:",omitempty"`
	// Entries are the clean runs, then the trials in the order of the plan, then their replays.
	Entries []*entry
}

// entry is one run. Its Result comes from the worker, which applies no rule, so the outcome there is either passed or error.
type entry struct {
	rule.Run
	Result report.Result
	// reduced are the violations of a chain of changes whose rules one of those changes breaks by itself.
	reduced []rule.Violation
}

// name is the name of the run's record and of its evidence folder.
func (e *entry) name() string {
	if e.Replay > 0 {
		return fmt.Sprint(e.Trial, ".replay-", e.Replay)
	}
	return e.Trial
}

// shows lists the ids of its violations.
func (e *entry) shows() string { return match.List(e.Violations, "nothing", rule.Violation.ID) }

// ledger judges the runs of a sweep, as they end or from an output folder.
type ledger struct {
	index
	// dir has the records.
	dir string
	// Until the clean runs have ended, judge knows only the time limits and the level, and plan is empty.
	judge *rule.Judge
	plan  *plan.Plan
	// places maps a trial's name to its position in the plan, counted from 1.
	places map[string]int
	// firstOf maps a trial with a second fault to the one from whose record it was planned.
	firstOf map[string]string
	// clean has the records of the runs with no fault, by name. cleanEntries are those that are judged once a baseline is learnt.
	clean        map[string]*record.Record
	cleanEntries []*entry
	// sources has those that have been looked for, by sourceKey.
	sources map[string]record.Source
}

func newLedger(i index, dir string) *ledger {
	i.Out = cmp.Or(i.Out, dir)
	judge := &rule.Judge{Baseline: &analysis.Baseline{Terms: i.Terms}}
	return &ledger{
		index: i, dir: dir, judge: judge, plan: &plan.Plan{},
		clean: map[string]*record.Record{}, places: map[string]int{}, firstOf: map[string]string{}, sources: map[string]record.Source{},
	}
}

// loadAndJudge reads the record of a run and judges it. A run that ended in an error shows nothing, whatever it had seen until then.
func (l *ledger) loadAndJudge(e *entry) error {
	if e.isError() {
		return nil
	}
	r, err := loadRecord(l.dir, e.name(), l.Terms)
	switch {
	case err != nil:
		return err
	case r.Name != e.Trial:
		return fmt.Errorf("the record %s in %s is of another trial, %s", e.name(), l.dir, r.Name)
	case l.Terms.Starved(r):
		e.Starved = true
	case !e.Clean || e.Replay > 0:
		e.Run = l.judge.Judge(r, e.Replay)
		l.planFollowUps(e, r)
	case e.Trial == trial.FirstProbe || e.Trial == trial.SecondProbe || e.Trial == trial.SpecDryRuns:
		l.clean[e.Trial] = r
		l.learn() // since saved runs are read in any order
	default:
		l.clean[e.Trial], l.cleanEntries = r, append(l.cleanEntries, e)
		l.learn()
	}
	e.Result.Starved = e.Starved
	return nil
}

// enter puts a run that has ended in its place among the Entries, so that nothing depends on which ends first.
func (l *ledger) enter(e *entry) {
	i, _ := l.find(e)
	l.Entries = slices.Insert(l.Entries, i, e)
	l.weighRuns()
}

// weighRuns takes back the violations that other runs have explained.
func (l *ledger) weighRuns() {
	rule.ExcuseLate(l.runs())
	l.reduceChains()
}

func (l *ledger) find(e *entry) (place int, found bool) {
	return slices.BinarySearchFunc(l.Entries, e, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.Replay, b.Replay), l.compareTrials(a.Trial, b.Trial))
	})
}

// keep saves the result of a run that has ended, so that the sweep can be resumed, and enters it. Its timeline stays on disk.
func (l *ledger) keep(e *entry) error {
	l.enter(e)
	err := record.Save(l.dir, e.name()+resultSuffix, e)
	if err != nil || e.isError() {
		return err
	}
	e.Result.Timeline = nil
	return nil
}

// timeline returns a run's timeline, from disk if it was saved.
func (l *ledger) timeline(e *entry) []evidence.Entry {
	if saved, err := loadEntry(l.dir, e.name()+resultSuffix); err == nil {
		return saved.Result.Timeline
	}
	return e.Result.Timeline
}

// learnt reports whether the clean runs have given a baseline and a plan.
func (l *ledger) learnt() bool {
	_, complete := trial.CleanRecords(l.clean)
	return complete
}

// probes returns the records from which a done condition is chosen.
func (l *ledger) probes() []*record.Record {
	clean, _ := trial.CleanRecords(l.clean)
	return clean.Probes
}

// learn makes the baseline and the plan, and judges the clean runs, once all of those have ended.
func (l *ledger) learn() {
	clean, complete := trial.CleanRecords(l.clean)
	if !complete {
		return
	}
	l.judge = rule.NewJudge(l.Terms, clean)
	if !l.judge.BlockedByRBAC() {
		l.plan = plan.New(clean, l.judge.Baseline)
		if l.HasBase {
			l.plan.Trials = slices.Insert(l.plan.Trials, 0, plan.Upgrade())
		}
	}
	for i, t := range l.plan.Trials {
		l.places[t.Name] = i + 1
	}
	for _, e := range l.cleanEntries {
		e.Run = l.judge.Judge(l.clean[e.Trial], 0)
	}
}

func (l *ledger) runs() (runs []*rule.Run) {
	for _, e := range l.Entries {
		runs = append(runs, &e.Run)
	}
	return runs
}

func (l *ledger) findings() []*rule.Finding { return l.findingsIn(l.runs()) }

func (l *ledger) findingsIn(runs []*rule.Run) []*rule.Finding {
	l.attachSources()
	return rule.Findings(runs, func(id string) string {
		_, reason := l.Accepted.Find(l.Workload, id)
		if reason == "" && l.OnBase[id] {
			return oldReason
		}
		return reason
	})
}

// hasRun reports whether a trial has been run.
func (l *ledger) hasRun(name string) bool {
	_, found := l.find(&entry{Run: rule.Run{Trial: name}})
	return found
}
