package accept

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/report"
)

const original = "# Mine.\napiVersion: telltale/v1\nkind: Workload\nname: toy\nsubject: not-built-yet.yaml\naccepted:\n  churn.*: known\n"

// project is a working directory with w.yaml, and the report of its sweep in out.
type project struct{ *WithT }

func newProject(t *testing.T, more ...report.Result) project {
	t.Chdir(t.TempDir())
	p := project{NewWithT(t)}
	p.put("w.yaml", original)
	group := found("toy/tells.a", report.Failed, "w.yaml", "tells.a", "tells.b")
	group.Members = []string{"churn.c", "tells.a", "tells.b"}
	p.Expect(report.Write("out", &report.Report{Sweep: true, Results: append(more, group,
		found("toy/no-lie.get-{id}", report.Failed, "w.yaml", "no-lie.get-{id}"),
		found("toy/recovers.unconfirmed", report.Skipped, "w.yaml", "recovers.unconfirmed"),
		found("toy/churn.d", report.ExpectedFailure, "w.yaml"),
		report.Result{ID: "toy/create.x.refused", Outcome: report.Passed},
	)})).To(Succeed())
	return p
}

func found(id string, outcome report.Outcome, file string, toAccept ...string) report.Result {
	result := report.Result{ID: id, Outcome: outcome, Trials: []string{"create.y.refused"}, Rerun: []string{"telltale", "sweep", file}}
	if len(toAccept) > 0 {
		result.Accept = &report.Acceptance{File: file, Key: acceptedKey, IDs: toAccept}
	}
	return result
}

func (p project) put(name, text string) {
	p.Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
}

func (p project) read(name string) string {
	data, err := os.ReadFile(name)
	p.Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func (p project) accept(findings ...string) string {
	var said strings.Builder
	p.Expect(Run(Options{Sweep: "out", Findings: findings, Why: "later"}, &said)).To(Succeed())
	return said.String()
}

func TestWithNoIDAllNewFindingsAreAcceptedOnce(t *testing.T) {
	p := newProject(t)
	want := original + "  tells.a: later\n  tells.b: later\n  no-lie.get-\\{id\\}: later\n"
	p.Expect(p.accept()).To(HavePrefix("w.yaml now accepts tells.a\n"))
	p.Expect(p.read("w.yaml")).To(Equal(want))
	_, reason := workload.Accepted{`no-lie.get-\{id\}`: "later"}.Find("toy", "no-lie.get-{id}")
	p.Expect(reason).To(Equal("later"))
	p.Expect(p.accept()).To(And(ContainSubstring("already accepts tells.a"), Not(ContainSubstring("now"))))
	p.Expect(p.read("w.yaml")).To(Equal(want))
}

func TestAnIDNamesAFindingOrOneMember(t *testing.T) {
	for ids, added := range map[string]string{
		"toy/tells.a tells.a":  "  tells.a: later\n  tells.b: later\n",
		"tells.b":              "  tells.b: later\n",
		"recovers.unconfirmed": "  recovers.unconfirmed: later\n",
		"churn.c churn.d":      "",
	} {
		p := newProject(t)
		p.accept(strings.Fields(ids)...)
		p.Expect(p.read("w.yaml")).To(Equal(original+added), ids)
	}
}

func TestALinkAndThePermissionsStay(t *testing.T) {
	p := newProject(t)
	p.Expect(os.Rename("w.yaml", "real.yaml")).To(Succeed())
	p.Expect(os.Symlink("real.yaml", "w.yaml")).To(Succeed())
	p.accept("tells.b")
	p.Expect(os.Readlink("w.yaml")).To(Equal("real.yaml"))
	p.Expect(p.read("real.yaml")).To(HaveSuffix("tells.b: later\n"))
	p.Expect(os.Stat("real.yaml")).To(HaveField("Mode()", os.FileMode(0o600)))
	p.Expect(os.ReadDir(".")).To(HaveLen(3), "no temporary file is left")
}

func TestAMergedReportChangesAllItsWorkloadsOrNone(t *testing.T) {
	p := newProject(t, found("zoo/tells.z", report.Failed, "z.yaml", "tells.z"))
	p.Expect(Run(Options{Sweep: "out", Why: "later"}, &strings.Builder{})).To(MatchError(ContainSubstring("give it with --workload")))
	p.Expect(p.read("w.yaml")).To(Equal(original))
	p.put("z.yaml", strings.Replace(original, "toy", "zoo", 1))
	p.accept()
	p.Expect(p.read("z.yaml")).To(HaveSuffix("known\n  tells.z: later\n"))
	p.Expect(p.read("w.yaml")).To(And(ContainSubstring("tells.a"), Not(ContainSubstring("tells.z"))))
}

func TestBadInputChangesNothing(t *testing.T) {
	for want, c := range map[string]struct {
		options  Options
		workload string
	}{
		"must give a reason":      {Options{Why: " "}, original},
		"no control characters":   {Options{Why: "a\x1b"}, original},
		`did you mean "tells.a"`:  {Options{Why: "x", Findings: []string{"tells.b", "tels.a"}}, original},
		"unknown finding":         {Options{Why: "x", Findings: []string{"create.x.refused"}}, original},
		"w.yaml: line":            {Options{Why: "x"}, original + "\t: {"},
		"this is a scenario":      {Options{Why: "x"}, strings.Replace(original, "Workload", "Scenario", 1)},
		"is the workload other":   {Options{Why: "x"}, strings.Replace(original, "toy", "other", 1)},
		"the file is empty":       {Options{Why: "x"}, ""},
		"larger than the limit":   {Options{Why: strings.Repeat("x", 1<<19)}, original},
		"a second document begin": {Options{Why: "x"}, original + "---\na: b\n"},
	} {
		p := newProject(t)
		p.put("w.yaml", c.workload)
		c.options.Sweep = "out"
		p.Expect(Run(c.options, &strings.Builder{})).To(MatchError(ContainSubstring(want)))
		p.Expect(p.read("w.yaml")).To(Equal(c.workload))
	}
}
