package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/rule"
)

// rankedReport is sweptReport with notes, a worse finding r4, an old one r5 and an unconfirmed one r6. The trials of r0 have the
// rows r7 and r8.
func rankedReport(t *testing.T, dir string) *Report {
	r := sweptReport(t, dir, 0)
	r.Workloads = map[string]string{"toy": "test/my workload.yaml"}
	r.Resume = []Arguments{{"telltale", "sweep", "my workload.yaml", "--out", "out", "--resume"}}
	r.Results[0].Accept.Command = Arguments{"telltale", "accept", "out", "tells.create.create-secrets"}
	r.Results[2].Notes = []string{"the subject ignored SIGTERM"}
	r.Results = append(r.Results, Result{
		ID: "toy/no-harm.create@a", Outcome: Failed, Harm: rule.Destroys, Headline: "Widget w has lost its Secret {a}.", Fix: "Check the owner.",
		LogLine: "deleting the Secret", Trials: []string{"create.patch-widgets.killed"}, Members: []string{"no-harm.create@a", "no-harm.create@b"},
		Source: []Frame{{File: "internal/my widget.go", Line: 42, Function: "(*Reconciler).clean"}, {File: "internal/controller.go", Line: 7}},
	},
		Result{ID: "toy/churn.events", Outcome: ExpectedFailure, Old: true, Got: "90 Events", NoSource: "no call is to blame", Trials: []string{"running.subject.hour"}},
		Result{ID: "toy/crashes.once", Outcome: Skipped, Sentence: "it does not crash", Trials: []string{"running.subject.restarted"}})
	NewWithT(t).Expect(evidence.Write(filepath.Join(dir, "evidence", "failing"), []evidence.Entry{
		{Time: zero.Add(429 * time.Millisecond), Lane: evidence.API, Summary: "create secrets default/w -> 500 (injected)", Injected: true,
			Raw: []byte(`{"uid":"0b429c1e-4290-4c5d-9429-429aa0b1c2d3","resourceVersion":"429"}`)},
		{Time: zero.Add(430 * time.Millisecond), Lane: evidence.API, Summary: "update widgets default/w -> 200"},
		{Time: zero.Add(time.Minute), Lane: evidence.Status, Summary: "ready"},
	})).To(Succeed())
	r.FindingTrials = []Result{
		{ID: "toy/create.create-secrets.refused", Outcome: Failed, Evidence: "evidence/chatter", Started: zero},
		{ID: "toy/create.create-secrets.failing", Outcome: Failed, Evidence: "evidence/failing", Started: zero},
	}
	for i := range r.Results {
		r.Results[i].Level = SweepLevel
	}
	return r
}

// mergedSweep merges that report of two versions. The sweep of the older one has run out of budget, and has accepted r0.
func mergedSweep(t *testing.T, out string) *Report {
	g := NewWithT(t)
	var dirs []string
	for _, version := range []string{"v1.36.0", "v1.37.2"} {
		dir := t.TempDir()
		r := rankedReport(t, dir)
		r.Kubernetes, r.Resume[0][4] = version, "out-"+version
		if version == "v1.36.0" {
			r.OutOfBudget, r.Results[0].Outcome = true, ExpectedFailure
		}
		g.Expect(Write(dir, r)).To(Succeed())
		dirs = append(dirs, dir)
	}
	merged, err := Merge(dirs, out)
	g.Expect(err).NotTo(HaveOccurred())
	return merged
}

func TestTheLineThatQuotesTheFaultIsListedAfterAnyNumberOfOthers(t *testing.T) {
	entries := []evidence.Entry{{Time: zero, Lane: evidence.API, Injected: true, Raw: []byte(`{"reply":{"body":{"message":"secrets \"w\" is forbidden"}}}`)}}
	for i := range 20000 {
		entries = append(entries, evidence.Entry{Time: zero.Add(time.Duration(i)), Lane: evidence.Log, Summary: fmt.Sprint("line ", i)})
	}
	entries[9000].Summary, entries[12000].Summary = `{"error":"get: secrets \"w\" is forbidden"}`, "E1231 giving up on w"
	for _, limit := range []int{maxMarks, maxMarksPassed} {
		marks := newTimeline("r0", Result{Outcome: Failed, Started: zero, LogLine: "giving up on…"}, entries, limit).Marks
		NewWithT(t).Expect(slices.DeleteFunc(marks, func(m mark) bool { return !m.Quote || m.Quiet })).To(
			HaveExactElements(HaveField("Summary", entries[9000].Summary), HaveField("Summary", entries[12000].Summary)))
	}
}

func TestAScenariosAcceptLineNamesItsRequirement(t *testing.T) {
	result := Result{ID: "widget/forbidden-secret-is-told", Accept: &Acceptance{File: "widget.yaml", Key: "expectedFailure"}}
	NewWithT(t).Expect(newBody(result, nil, true).AcceptIn).To(Equal("the requirement forbidden-secret-is-told in widget.yaml"))
}
