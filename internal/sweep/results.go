package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plan"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial"
)

func (l *ledger) id(name string) string { return l.Workload + "/" + name }

// conclude completes the report.
func (l *ledger) conclude() {
	l.Header.Sweep, l.Header.Results, l.Header.Plan = true, l.results(), nil
	l.Header.FindingTrials = l.findingTrials()
	for _, t := range slices.SortedFunc(slices.Values(l.plan.Trials), func(a, b plan.Trial) int { return l.compareTrials(a.Name, b.Name) }) {
		planned := report.Trial{ID: l.id(t.Name), Phase: string(t.Phase), Target: t.Target, Fault: t.Effect}
		if !l.Terms.Strict {
			planned.Spared = t.Spared
		}
		l.Header.Plan = append(l.Header.Plan, planned)
	}
}

// results lists the clean runs and the trials, and then the findings, the worst first. A trial that broke a rule appears only as part of its finding.
func (l *ledger) results() (all []report.Result) {
	if l.learnt() || slices.ContainsFunc(l.Entries, (*entry).isError) {
		all = append(all, l.cleanResult())
	}
	if !l.learnt() {
		return all
	}
	for _, e := range l.Entries {
		if e.isError() || e.Replay == 0 && !e.Clean && len(e.Violations) == 0 {
			all = append(all, l.trialResult(e))
		}
	}
	for _, f := range l.findings() {
		all = append(all, l.findingResult(f))
	}
	slices.SortStableFunc(all, report.ByHarm)
	return all
}

func (e *entry) isError() bool { return e.Result.Outcome == report.Error }

// result returns a run's result, with the notes of the rules and the command that runs it again.
func (l *ledger) result(e *entry) report.Result {
	result, focus := e.Result, e.Trial
	if e.Clean {
		focus = trial.CleanName
	}
	result.Notes, result.Rerun = slices.Concat(result.Notes, e.Notes), engine.Alone(l.Rerun, l.Out, focus)
	return result
}

func (l *ledger) trialResult(e *entry) report.Result {
	result := l.result(e)
	result.ID = l.id(e.name())
	switch {
	case e.isError() && result.Starved && (!e.Clean || e.Replay > 0): // the message says what became of the machine or the plane
		result.Outcome, result.Cause = report.Skipped, ""
	case e.isError():
	case e.Starved:
		result.Outcome, result.Message = report.Skipped, stage.ErrStarved.Error()
	case len(e.reduced) > 0:
		result.Timeline = nil
		result.Outcome, result.Optional, result.Message = report.Skipped, true, "it breaks a rule that one of its changes breaks by itself, in "+strings.Join(l.linksBreaking(e, e.reduced...), " and ")
	case e.Fired || e.Clean:
		result.Timeline, result.Rerun = nil, nil
	default:
		result.Timeline = l.timeline(e)
		result.Outcome, result.Optional, result.Message = report.Skipped, true, "the fault never fired: the call or the state that it waits for did not come this time"
	}
	return result
}

// cleanID differs from shard to shard, since each has clean runs of its own.
func (l *ledger) cleanID() string {
	if shard := l.Header.Shard; shard != nil {
		return l.id(fmt.Sprintf("%s.shard-%d", trial.CleanName, shard.Index))
	}
	return l.id(trial.CleanName)
}

// cleanResult is the one result of all clean runs. It is based on the second run, or on the first that ended in an error.
func (l *ledger) cleanResult() report.Result {
	i := slices.IndexFunc(l.Entries, func(e *entry) bool { return l.learnt() && e.name() == trial.SecondClean || !l.learnt() && e.isError() })
	result := l.trialResult(l.Entries[i])
	result.ID, result.Notes = l.cleanID(), slices.Concat(result.Notes, l.Notes)
	if l.judge.BlockedByRBAC() {
		result.Outcome, result.Message = report.Skipped, "no fault was tried: the workload gets nowhere for want of a permission"
	}
	if len(l.plan.Unsteady) > 0 {
		result.Notes = append(result.Notes, "made in only one clean run, and so not tried: "+strings.Join(l.plan.Unsteady, ", "))
	}
	if left := l.plan.LeftOut(l.Terms.Strict); left != "" {
		result.Notes = append(result.Notes, left)
	}
	if fields := l.plan.SpecFields(l.Terms.Strict); fields != "" {
		result.Notes = append(result.Notes, fields)
	}
	if l.judge.Hangs {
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

// findingResult reports a finding. One that no replay has confirmed is reported as skipped.
func (l *ledger) findingResult(f *rule.Finding) report.Result {
	shown := f.Shown[0]
	e := l.Entries[slices.IndexFunc(l.Entries, func(e *entry) bool { return &e.Run == shown.Run })]
	result := l.result(e)
	result.Timeline = l.timeline(e)
	result.ID, result.Sentence, result.Outcome, result.Expected = l.id(f.ID), shown.Rule.Sentence, report.Failed, f.Reason
	for _, s := range f.Occurrences {
		result.Trials = append(result.Trials, s.Run.Trial)
	}
	result.Trials = slices.Compact(slices.Sorted(slices.Values(result.Trials)))
	if len(f.Members) > 1 {
		result.Members = f.Members
	}
	result.Symptom = shown.SymptomDigest()
	result.Harm, result.Fix = shown.Rule.Advice().Harm, cmp.Or(shown.Fix, shown.Rule.Advice().Fix)
	result.Headline, result.Source = shown.Headline, shown.Source.Frames
	if len(result.Source) == 0 {
		result.NoSource = cmp.Or(shown.Source.Missing, "the sweep did not look for it")
	}
	sides := match.Sides{Want: shown.Want, Got: shown.Got}
	result.Message = fmt.Sprintf("%s\nseen in %d of %s\n%s", shown.Circumstance, len(f.Shown), printable.Count(f.Ran, "run"), sides)
	if f.Reason != "" {
		result.Outcome = report.ExpectedFailure
	} else {
		result.Accept = &report.Acceptance{File: l.Rerun[2], Key: "accepted", IDs: f.Deciding, Command: []string{l.Rerun[0], "accept", l.Out, f.ID}}
	}
	if !isUpgrade(shown.Run.Trial) {
		result.Pin = []string{l.Rerun[0], "pin", l.Out, f.ID}
	}
	if r, err := l.recordOf(shown); err == nil { // as it was when it was judged
		result.Contrast = l.judge.Contrast(r, l.clean[trial.SecondClean], l.clean[trial.FirstClean], shown.Focus)
		result.LogLine = analysis.LogLine(r)
	}
	switch {
	case f.Stands():
		result.Want, result.Got = sides.Want, sides.Got
		result.Old = f.Reason != "" && slices.ContainsFunc(f.Members, func(id string) bool { return l.OnBase[id] })
	case f.Ran == len(f.Shown):
		result.Outcome, result.Starved, result.Message = report.Skipped, true, "not confirmed, since no replay has had a result: "+result.Message
	default:
		result.Outcome, result.Message = report.Skipped, "not confirmed by a replay: "+result.Message
	}
	return result
}
