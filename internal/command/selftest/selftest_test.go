package selftest

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/stage"
)

func TestOnlyAPlainFailureIsACatchAndOnlyAPassIsNoAlarm(t *testing.T) {
	g := NewWithT(t)
	selection, err := conformance.Select(catalog.Suites(), engine.Choice{Level: stage.Core, Focus: []string{"reason-annotated"}}, plane.Envtest)
	g.Expect(err).NotTo(HaveOccurred())
	p, err := newPlan(catalog.Suites(), selection.Cases, false)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.cases).To(HaveLen(3))
	g.Expect(p.cases[0].Subject.Command).To(Equal([]string{"${BINARY}", "--defect=annotation-never-fires"}))
	g.Expect(newTally(p).status()).To(Equal(report.ExitFailed), "a requirement with no catch")

	passed, failed := report.Result{Outcome: report.Passed}, report.Result{Outcome: report.Failed}
	for _, c := range []struct {
		defect, correct report.Result
		status, catches int
	}{
		{failed, passed, report.ExitOK, 1},
		{passed, passed, report.ExitFailed, 0},
		{report.Result{Outcome: report.Failed, Crashed: true}, passed, report.ExitFailed, 0},
		{report.Result{Outcome: report.Skipped}, passed, report.ExitFailed, 0},
		{report.Result{Outcome: report.Error}, passed, report.ExitError, 0},
		{failed, failed, report.ExitFailed, 1},
		{failed, report.Result{Outcome: report.Skipped}, report.ExitFailed, 1},
	} {
		tally := newTally(p)
		tally.add(p.cases[0], c.defect)
		tally.add(p.cases[1], passed)
		tally.add(p.cases[2], c.correct)
		g.Expect(tally.status()).To(Equal(c.status), "%+v", c)
		g.Expect(tally.file.Requirements[0].Caught).To(HaveLen(c.catches))
	}
}

func TestEachRuleOfTheSweepHasADefect(t *testing.T) {
	g := NewWithT(t)
	defects, err := loadDefects("../../../fixtures/workloads/defects.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	for _, rule := range rule.Names() {
		g.Expect(defects).To(ContainElement(HaveField("CaughtBy", ContainElement(ContainSubstring("/"+rule+".")))))
	}
}
