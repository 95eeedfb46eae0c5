package sweep

import (
	"cmp"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
)

// This file adds follow-ups to a sweep: the trials with a second fault, or with a fault during a change. Each is planned from the record
// of another trial, once that has ended.

// planFollowUps adds those of a trial's first run to the plan. A trial that has broken a rule has none.
func (l *ledger) planFollowUps(e *entry, r *record.Record) {
	place := l.places[e.Trial]
	if place == 0 || e.Replay > 0 || !e.Fired || len(e.Violations) > 0 {
		return
	}
	for _, t := range l.plan.FollowUps(l.plan.Trials[place-1], r) {
		if l.places[t.Name] == 0 {
			l.plan.Trials = append(l.plan.Trials, t)
			l.places[t.Name], l.firstOf[t.Name] = len(l.plan.Trials), e.Trial
		}
	}
}

// compareTrials orders trials as the plan does. A follow-up comes after its first, whenever it was planned.
func (l *ledger) compareTrials(a, b string) int {
	return cmp.Or(cmp.Compare(l.places[cmp.Or(l.firstOf[a], a)], l.places[cmp.Or(l.firstOf[b], b)]), cmp.Compare(a, b))
}

// followUpJobs returns the jobs of the trials that have been planned from a run's record, as far as the focus and the level leave them.
func (s *sweep) followUpJobs(first *entry) (jobs []engine.Job) {
	for _, t := range s.plan.Trials {
		switch {
		case first.Replay > 0 || s.firstOf[t.Name] != first.Trial || s.hasRun(t.Name):
		case s.isChosen(t):
			jobs = append(jobs, s.jobs(rule.Run{Trial: t.Name})...)
		case s.Terms.Strict || t.Spared == "":
			s.Report.NotRun = append(s.Report.NotRun, s.id(t.Name))
		}
	}
	return jobs
}
