package sweep

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/step"
)

func (l *ledger) id(name string) string { return l.Workload + "/" + name }

// conclude completes the report.
func (l *ledger) conclude() {
	l.Header.Sweep, l.Header.Results, l.Header.Plan = true, l.results(), nil
	for _, t := range l.plan.trials {
		planned := report.Trial{ID: l.id(t.Name), Phase: string(t.Phase), Target: t.Aim(), Fault: string(t.Fault)}
		if !l.Terms.Strict {
			planned.Spared = t.Spared
		}
		l.Header.Plan = append(l.Header.Plan, planned)
	}
}

// results are those of the clean runs and the trials, and then the findings, which stand for the trials that show them.
func (l *ledger) results() (all []report.Result) {
	if l.learnt() || slices.ContainsFunc(l.Entries, (*entry).broken) {
		all = append(all, l.cleanResult())
	}
	if !l.learnt() {
		return all
	}
	for _, e := range l.Entries {
		if e.broken() || e.Replay == 0 && !e.Trial.Clean() && len(e.Violations) == 0 {
			all = append(all, l.trialResult(e))
		}
	}
	slices.SortStableFunc(all, func(a, b report.Result) int { return cmp.Compare(a.ID, b.ID) })
	for _, f := range l.findings() {
		all = append(all, l.findingResult(f))
	}
	return all
}

func (e *entry) broken() bool { return e.Result.Outcome == report.Error }

// result is what every kind of result takes from a run.
func (l *ledger) result(e *entry) report.Result {
	result, focus := e.Result, e.Trial.Name
	if e.Trial.Clean() {
		focus = cleanName
	}
	result.Notes, result.Rerun = slices.Concat(result.Notes, e.Notes), engine.Alone(l.Rerun, l.Out, focus)
	return result
}

func (l *ledger) trialResult(e *entry) report.Result {
	result := l.result(e)
	switch result.ID = l.id(e.name()); {
	case e.broken() && result.Starved && (!e.Trial.Clean() || e.Replay > 0): // the message says what became of the machine or the plane
		result.Outcome, result.Cause = report.Skipped, ""
	case e.broken():
	case e.Starved:
		result.Outcome, result.Message = report.Skipped, step.ErrStarved.Error()
	case e.Fired || e.Trial.Clean():
		result.Timeline, result.Rerun = nil, nil
	default:
		result.Timeline = l.timeline(e)
		result.Outcome, result.Optional, result.Message = report.Skipped, true, "the fault never fired: the subject did not make the call this time"
	}
	return result
}

// cleanID differs from shard to shard, since each has clean runs of its own.
func (l *ledger) cleanID() string {
	if shard := l.Header.Shard; shard != nil {
		return l.id(fmt.Sprintf("%s.shard-%d", cleanName, shard.Index))
	}
	return l.id(cleanName)
}

// cleanResult stands for all clean runs: it is that of the second, or of the first that went wrong.
func (l *ledger) cleanResult() report.Result {
	i := slices.IndexFunc(l.Entries, func(e *entry) bool { return l.learnt() && e.name() == cleanName+".2" || !l.learnt() && e.broken() })
	result := l.trialResult(l.Entries[i])
	if result.Notes = slices.Concat(result.Notes, l.Notes); l.barred {
		result.Outcome, result.Message = report.Skipped, "no fault was tried: the workload gets nowhere for want of a permission"
	}
	if result.ID = l.cleanID(); len(l.plan.unsteady) > 0 {
		result.Notes = append(result.Notes, "made in only one clean run, and so not tried: "+strings.Join(l.plan.unsteady, ", "))
	}
	if left := l.plan.leftOut(l.Terms.Strict); left != "" {
		result.Notes = append(result.Notes, left)
	}
	if l.baseline.Hangs {
		result.Outcome, result.Message = report.Skipped, "no trial deletes anything: a deletion hangs even with no fault"
	}
	result.Notes = append(result.Notes, l.waivedNotes()...)
	return result
}

// waivedNotes has one note for each kind of thing that would be a finding at the level strict.
func (l *ledger) waivedNotes() (notes []string) {
	ids := map[string][]string{}
	for _, e := range l.Entries {
		for _, v := range e.Waived {
			ids[v.Disputed] = append(ids[v.Disputed], v.ID())
		}
	}
	for _, what := range slices.Sorted(maps.Keys(ids)) {
		slices.Sort(ids[what])
		notes = append(notes, what+"; --level strict makes a finding of "+strings.Join(slices.Compact(ids[what]), ", "))
	}
	return notes
}

// findingResult reports a finding. One that is not confirmed is neither held against the subject nor a pass.
func (l *ledger) findingResult(f *judge.Finding) report.Result {
	shown := f.Shown[0]
	e := l.Entries[slices.IndexFunc(l.Entries, func(e *entry) bool { return &e.Run == shown.Run })]
	result := l.result(e)
	result.Timeline = l.timeline(e)
	result.ID, result.Sentence, result.Outcome, result.Expected = l.id(f.ID), shown.Rule.Sentence, report.Failed, f.Reason
	for _, s := range f.Showings {
		result.Trials = append(result.Trials, s.Run.Trial.Name)
	}
	result.Trials = slices.Compact(slices.Sorted(slices.Values(result.Trials)))
	if len(f.Members) > 1 {
		result.Members = f.Members
	}
	if shown.Symptom != "" {
		result.Symptom = fmt.Sprintf("%.8x", sha256.Sum256([]byte(shown.Rule.Name+" "+shown.Symptom)))
	}
	sides := match.Sides{Want: shown.Want, Got: shown.Got}.OneLine()
	result.Message = fmt.Sprintf("%s\nseen in %d of %s\n%s", shown.Run.Circumstance, len(f.Shown), printable.Count(f.Ran, "run"), sides)
	if f.Reason != "" {
		result.Outcome = report.ExpectedFailure
	} else {
		result.Accept = &report.Acceptance{File: l.Rerun[2], Key: "accepted", IDs: f.Deciding}
	}
	result.Pin = []string{l.Rerun[0], "pin", l.Out, f.ID}
	if r, err := record.Load[record.Record](l.dir, e.name()); err == nil { // as it was when it was judged
		clean := l.cleanRecords()
		result.Contrast = l.baseline.Contrast(r, clean[1], clean[0], shown.Violation)
	}
	switch {
	case f.Stands():
		result.Want, result.Got = sides.Want, sides.Got
	case f.Ran == len(f.Shown):
		result.Outcome, result.Starved, result.Message = report.Skipped, true, "not confirmed, since no replay has had a result: "+result.Message
	default:
		result.Outcome, result.Message = report.Skipped, "not confirmed by a replay: "+result.Message
	}
	return result
}
