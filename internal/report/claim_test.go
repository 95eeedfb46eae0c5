package report

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestResultsAreReplacedOnlyByNewOnesOfTheSameCommand(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	write := func(command Command, name string, commit bool) string {
		f, err := Claim(out, command)
		g.Expect(err).NotTo(HaveOccurred())
		defer f.Release()
		g.Expect(f.Begin()).To(Succeed())
		g.Expect(record.Save(f.Work, name, &name)).To(Succeed())
		if commit {
			g.Expect(f.Commit()).To(Succeed())
			g.Expect(Write(f.Path, &Report{Command: command, Results: results(Passed)})).To(Succeed())
		}
		return f.Path
	}
	g.Expect(write(SweepCommand, "first", true)).To(Equal(out))
	before := tree(t, out)
	write(SweepCommand, "failed", false)
	g.Expect(tree(t, out)).To(Equal(before))
	g.Expect(write(RunCommand, "other", true)).To(Equal(filepath.Join(out, "run")))
	g.Expect(record.Names(out)).To(ConsistOf("first"))
	g.Expect(write(SweepCommand, "second", true)).To(Equal(out))
	g.Expect(record.Names(out)).To(ConsistOf("second"))
	g.Expect(record.Names(filepath.Join(out, "run"))).To(ConsistOf("other"))
	g.Expect(tree(t, out)).NotTo(ContainElement(HavePrefix(".")))
}

func TestASweepPassesOnlyWhatItHasChecked(t *testing.T) {
	passed := Result{ID: "w/a", Outcome: Passed}
	for name, c := range map[string]struct {
		other   Result
		verdict Verdict
		status  int
	}{
		"an accepted finding":         {Result{ID: "w/b", Outcome: ExpectedFailure, Trials: []string{"b"}}, Conformant, ExitOK},
		"a fault that does not apply": {Result{ID: "w/b", Outcome: Skipped, Optional: true}, Conformant, ExitOK},
		"a starved trial":             {Result{ID: "w/b", Outcome: Skipped, Starved: true}, VerdictError, ExitError},
	} {
		g, r := NewWithT(t), &Report{Sweep: true, FailOnPartial: true, Results: []Result{passed, c.other}}
		r.Conclude()
		g.Expect(r).To(And(HaveField("Verdict", c.verdict), HaveField("ExitStatus", c.status)), name)
		g.Expect(r.Problems()).To(HaveLen(min(c.status, 1)), name)
	}
}

func TestTrialsThatDidNotRunAreSkippedCasesInJUnit(t *testing.T) {
	document, err := renderJUnit(&Report{Sweep: true, Results: []Result{{ID: "w/clean", Outcome: Passed}}, NotRun: []string{"w/a", "w/b"}})
	NewWithT(t).Expect(string(document), err).To(And(
		ContainSubstring(`<testsuites name="telltale" tests="3" failures="0" errors="0" time=`),
		ContainSubstring(`<testsuite name="w" tests="3" failures="0" errors="0" skipped="2"`), MatchRegexp(`<testcase name="w/b".*\s*<skipped message="not run`)))
}
