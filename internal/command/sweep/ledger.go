package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/report"
)

// The names under which more is saved among the records. No trial has a name without a dot.
const (
	indexName  = "index"
	originName = "origin"
	// resultSuffix follows the name of a run's record, in that of its entry.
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
	Terms      judge.Terms
	// Rerun is the command that sweeps again, and Out the folder that it was given.
	Rerun []string
	Out   string
	// Notes are about the whole sweep.
	Notes []string `json:",omitempty"`
	// Entries are the clean runs, then the trials in the order of the plan, then their replays.
	Entries []*entry
}

// entry is one run. Its Result is the worker's, which is passed unless it is an error.
type entry struct {
	judge.Run
	Result report.Result
}

// name is that of its record and of its evidence.
func (e *entry) name() string {
	if e.Replay > 0 {
		return fmt.Sprint(e.Trial.Name, ".replay-", e.Replay)
	}
	return e.Trial.Name
}

// shows lists the ids of its violations.
func (e *entry) shows() string { return match.List(e.Violations, "nothing", judge.Violation.ID) }

// ledger judges the runs of a sweep, as they end or from an output folder.
type ledger struct {
	index
	// dir has the records.
	dir      string
	baseline *judge.Baseline
	plan     plan
	// places has that of each trial in the plan, from 1.
	places map[string]int
	// clean has the runs from which the baseline is learnt, and which are judged once it is.
	clean map[*entry]*record.Record
	// barred is set if one of them got nowhere for want of a permission. There is no baseline then, and no plan.
	barred bool
	// probes are the runs from which a done is chosen.
	probes []*record.Record
}

func newLedger(i index, dir string) *ledger {
	i.Out = cmp.Or(i.Out, dir)
	return &ledger{index: i, dir: dir, baseline: &judge.Baseline{Terms: i.Terms}, clean: map[*entry]*record.Record{}, places: map[string]int{}}
}

// hear reads the record of a run and judges it. A run that ended in an error shows nothing, whatever it had seen until then.
func (l *ledger) hear(e *entry) error {
	if e.broken() {
		return nil
	}
	r, err := record.Load[record.Record](l.dir, e.name())
	if err != nil {
		return err
	} else if r.Trial != e.Trial {
		return fmt.Errorf("the record %s in %s is of another trial, %s", e.name(), l.dir, r.Trial.Name)
	}
	if l.baseline.Starved(r) {
		e.Starved = true
	} else if e.Trial.Probe {
		l.probes = append(l.probes, r)
		slices.SortFunc(l.probes, byName)
	} else if !e.Trial.Clean() || e.Replay > 0 {
		e.Run = l.baseline.Judge(r, e.Replay)
	} else if l.clean[e] = r; l.learnt() {
		l.learn()
	}
	e.Result.Starved = e.Starved
	return nil
}

// enter puts a run that has ended in its place among the Entries, so that nothing depends on which ends first.
func (l *ledger) enter(e *entry) {
	i, _ := l.find(e)
	l.Entries = slices.Insert(l.Entries, i, e)
}

func (l *ledger) find(e *entry) (place int, found bool) {
	return slices.BinarySearchFunc(l.Entries, e, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.Replay, b.Replay), cmp.Compare(l.places[a.Trial.Name], l.places[b.Trial.Name]), cmp.Compare(a.Trial.Name, b.Trial.Name))
	})
}

// keep saves the result of a run that has ended, so that the sweep can be resumed, and enters it. Its timeline stays on disk.
func (l *ledger) keep(e *entry) error {
	l.enter(e)
	if err := record.Save(l.dir, e.name()+resultSuffix, e); err != nil || e.broken() {
		return err
	}
	e.Result.Timeline = nil
	return nil
}

// timeline returns that of a run.
func (l *ledger) timeline(e *entry) []evidence.Entry {
	if saved, err := record.Load[entry](l.dir, e.name()+resultSuffix); err == nil {
		return saved.Result.Timeline
	}
	return e.Result.Timeline
}

// learnt reports whether the clean runs have given a baseline and a plan.
func (l *ledger) learnt() bool { return len(l.clean) == 4 }

func (l *ledger) cleanRecords() []*record.Record {
	return slices.SortedFunc(maps.Values(l.clean), byName)
}

func byName(a, b *record.Record) int { return cmp.Compare(a.Trial.Name, b.Trial.Name) }

func (l *ledger) learn() {
	clean := l.cleanRecords()
	if l.barred = slices.ContainsFunc(clean, func(r *record.Record) bool { return r.Barred }); !l.barred {
		l.baseline = judge.Learn(l.Terms, judge.CleanRuns{First: clean[0], Second: clean[1], Idle: clean[2], Long: clean[3]})
		l.plan = newPlan(clean[0], clean[1], l.baseline)
		for i, t := range l.plan.trials {
			l.places[t.Name] = i + 1
		}
	}
	for e, r := range l.clean {
		r.Barred = l.barred
		e.Run = l.baseline.Judge(r, 0)
	}
}

func (l *ledger) runs() (runs []*judge.Run) {
	for _, e := range l.Entries {
		runs = append(runs, &e.Run)
	}
	return runs
}

func (l *ledger) findings() []*judge.Finding {
	return judge.Findings(l.runs(), func(id string) string {
		_, reason := l.Accepted.Find(l.Workload, id)
		return reason
	})
}

// reopen judges the sweep in dir again.
func reopen(dir string) (*ledger, error) {
	dir = report.SweepIn(dir)
	saved, err := record.Load[index](dir, indexName)
	if _, noReport := report.Read(dir); errors.Is(err, fs.ErrNotExist) && noReport == nil {
		return nil, fmt.Errorf("%s has a report but no records to judge: it is of run or merge, or of a sweep by a release that saved none; sweep again", dir)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not the output folder of a sweep that has ended: %w", dir, err)
	} else if err != nil {
		return nil, err
	}
	l := newLedger(*saved, dir)
	for _, e := range l.Entries {
		if err := l.hear(e); err != nil {
			return nil, err
		} else if _, err := record.Load[entry](dir, e.name()+resultSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return l, nil
}

// Judge judges the sweep in dir again, copies its records and evidence to out, and returns the report to write there.
// If it cannot, it changes nothing.
func Judge(dir, out string) (*report.Report, error) {
	l, err := reopen(dir)
	if err != nil {
		return nil, err
	}
	l.conclude()
	if err := report.Copy(l.dir, out); err != nil {
		return nil, err
	}
	return l.Header, nil
}
