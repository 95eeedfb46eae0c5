package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/process/timeshift"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/stage"
)

// This file gives its verdict to a scenario's requirement that has rules, such as a pinned finding.

// judgeByRules has a case make the clean runs first, and then judge its own record against them.
func (j Job) judgeByRules(c *stage.Case) {
	records, terms := map[string]*record.Record{}, j.Baseline.Terms
	maySkip := sync.OnceValue(func() bool { return timeshift.Check(context.Background()) == nil })
	for _, t := range CleanRuns(Phases(j.Workload), j.Baseline.Terms) {
		clean := j
		clean.Trial = t
		first := clean.newCase(c.Subject)
		first.Needs, first.Patience = c.Needs, c.Patience
		first.Run = func(s *stage.Session) error {
			terms.SkipsTime = s.Plane.Kind == plane.Envtest && maySkip()
			clean.Baseline = &analysis.Baseline{Terms: terms}
			ran, err := clean.Run(s)
			if err == nil && j.Baseline.Starved(ran.Record) {
				return stage.ErrStarved
			}
			records[t.Name] = ran.Record
			return err
		}
		c.Before, c.Cost = append(c.Before, first), c.Cost+t.Cost
	}
	c.Run = func(s *stage.Session) error {
		clean, _ := CleanRecords(records)
		judge, judged := rule.NewJudge(terms, clean), j
		if !judge.BlockedByRBAC() {
			judge.AddUsual(j.Trial.Usual)
		}
		judged.Baseline, judged.Patient = judge.Baseline, true
		ran, err := judged.Run(s)
		if err != nil {
			return err
		}
		return j.verdict(judge, clean, ran)
	}
}

// verdict returns nil only if the trial has had its faults, and has broken none of its rules.
func (j Job) verdict(judge *rule.Judge, clean analysis.CleanRuns, ran Ran) error {
	run := judge.Judge(ran.Record, 0)
	if run.Starved {
		return stage.ErrStarved
	}
	runs := []*rule.Run{&run}
	if j.Trial.Clean() || judge.BlockedByRBAC() {
		for _, r := range clean.All() {
			runs = append(runs, new(judge.Judge(r, 0)))
		}
	}
	findings := rule.Findings(runs, func(id string) string {
		_, reason := j.Workload.Accepted.Find(j.Workload.Name, id)
		return reason
	})
	findings = slices.DeleteFunc(findings, func(f *rule.Finding) bool { return f.Reason != "" })
	if i := slices.IndexFunc(findings, func(f *rule.Finding) bool { return slices.Contains(j.Trial.Rules, f.Shown[0].Rule.Name) }); i >= 0 {
		return failure(findings[i], "")
	}
	switch {
	case len(findings) > 0 && (ran.Stopped || judge.BlockedByRBAC()):
		return failure(findings[0], fmt.Sprintf("the trial did not get past step %d, since it broke another rule\n", ran.Record.StepsRun))
	case judge.BlockedByRBAC() || ran.Record.BlockedByRBAC:
		return errors.New("the workload gets nowhere for want of a permission, so the rules could not be checked")
	case ran.Unfired != nil:
		return ran.Unfired
	case !run.Clean && !run.Fired:
		return fmt.Errorf("the trial did not get past step %d, and so one of its faults was never injected", ran.Record.StepsRun)
	}
	return nil
}

// failure words a finding. preface comes before the rest of the message.
func failure(f *rule.Finding, preface string) stage.Failure {
	shown := f.Shown[0]
	failure := stage.Fail(shown.Want, shown.Got)
	failure.Message = fmt.Sprintf("%s%s: %s\n%s\n%s", preface, f.ID, shown.Rule.Sentence, shown.Circumstance, failure.Message)
	return failure
}
