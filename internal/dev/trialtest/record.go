package trialtest

import (
	"fmt"
	"testing"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial"
)

// Record performs the steps, which must not end in an error, and returns the trial with no verdict. If there are rules, the clean
// runs are made only once for all scenarios that differ in nothing but their steps.
func (s Scenario) Record(t *testing.T) trial.Ran {
	t.Helper()
	job, file := s.job(t)
	if s.Rules != "" {
		job.DigestKey = "the same in all records"
		job.Baseline = rule.NewJudge(job.Baseline.Terms, s.cleanRuns(t, job, file)).Baseline
	}
	return perform(t, job, file)
}

func (s Scenario) cleanRuns(t *testing.T, job trial.Job, file *subjectfile.File) analysis.CleanRuns {
	t.Helper()
	s.Steps, s.Rules = "", ""
	setting := fmt.Sprintf("%#v", s)
	known, isKnown := shared.cleanRuns.Load(setting)
	if isKnown {
		return known.(analysis.CleanRuns)
	}
	records := map[string]*record.Record{}
	for _, job.Trial = range trial.CleanRuns(trial.Phases(job.Workload), job.Baseline.Terms) {
		records[job.Trial.Name] = perform(t, job, file).Record
	}
	clean, _ := trial.CleanRecords(records)
	shared.cleanRuns.Store(setting, clean)
	return clean
}

func perform(t *testing.T, job trial.Job, file *subjectfile.File) (ran trial.Ran) {
	t.Helper()
	result := check(t, func() *stage.Case {
		c := job.Case(file)
		c.Before = nil
		c.Run = func(session *stage.Session) (err error) {
			ran, err = job.Run(session)
			if err == nil && len(job.Trial.Rules) > 0 && job.Baseline.Starved(ran.Record) {
				return stage.ErrStarved
			}
			return err
		}
		return c
	})
	expect(t, result, report.Passed, "")
	return ran
}
