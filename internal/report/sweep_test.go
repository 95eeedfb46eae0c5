package report

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/telltale/telltale/internal/record/evidence"
)

// chatter is the evidence of a trial whose subject logs 6,000 lines in a minute, and whose fault hits 12 calls from the 30th second on.
func chatter() (entries []evidence.Entry) {
	for i := range 6000 {
		entries = append(entries, evidence.Entry{Time: zero.Add(time.Duration(i) * 10 * time.Millisecond), Lane: evidence.Log, Summary: fmt.Sprintf("line %d.", i)})
	}
	fired := zero.Add(30 * time.Second)
	entries = append(entries,
		evidence.Entry{Time: zero, Lane: evidence.Fault, Summary: "create secrets is refused"},
		evidence.Entry{Time: fired, Lane: evidence.Fault, Summary: "the fault fires", Injected: true})
	for i := range 12 {
		at := fired.Add(time.Duration(i+1) * time.Second)
		entries = append(entries, evidence.Entry{Time: at, Lane: evidence.Event, Summary: "Normal Syncing"}, evidence.Entry{
			Time: at, Lane: evidence.API, Summary: "create secrets default/w -> 403 (injected)", Injected: true,
			Raw: []byte(`{"request":{"method":"POST"},"reply":{"status":403,"body":{"reason":"Forbidden"}}}`),
		})
	}
	return evidence.Sorted(entries)
}

// sweptReport has a new finding r0, an accepted one r1, a pass r2 and a trial r3 that never fired. One trial did not run, and one is of
// the level strict. Then come so many more passes. It writes the evidence under dir.
func sweptReport(t testing.TB, dir string, more int) *Report {
	r := &Report{Sweep: true, Kubernetes: "v1.37.2", Plane: "envtest", NotRun: []string{"toy/delete.delete-secrets.refused"}}
	plan := func(name, spared string) string {
		parts := strings.Split(name, ".")
		r.Plan = append(r.Plan, Trial{ID: "toy/" + name, Phase: parts[0], Target: strings.Replace(parts[1], "-", " ", 1), Fault: parts[2], Spared: spared})
		return name
	}
	changes := func(items ...evidence.Change) evidence.Excerpt[evidence.Change] {
		return evidence.ExcerptOf(items, 0, len(items))
	}
	r.Results = []Result{{
		ID: "toy/tells.create.create-secrets", Outcome: Failed, Sentence: "a lasting fault is told", Want: "a word of it", Got: "nothing for 15s",
		Trials:   []string{plan("create.create-secrets.refused", ""), plan("create.create-secrets.failing", "")},
		Evidence: "evidence/chatter", Started: zero,
		Rerun:  []string{"telltale", "sweep", "my workload.yaml", "--out", "out/again/x", "--focus", "create.create-secrets.refused"},
		Pin:    []string{"telltale", "pin", "out", "tells.create.create-secrets"},
		Accept: &Acceptance{File: "my workload.yaml", Key: "accepted", IDs: []string{"tells.create.create-secrets"}},
		Contrast: &evidence.Contrast{
			Object: "Widget default/w", Fault: "create secrets is refused", Said: []string{"Normal Syncing"},
			Calls: evidence.Excerpt[evidence.CallPair]{After: 7, Items: []evidence.CallPair{{Phase: "create", Call: "create secrets default/w", Clean: "201", Trial: "403 ×12", Injected: true}}},
			Clean: changes(evidence.Change{Text: "applied"}, evidence.Change{Seconds: 0.2, Text: "ready: true", Only: true}),
			Trial: changes(evidence.Change{Text: "applied"}, evidence.Change{Seconds: 30, Text: "the fault fires", Fault: true}),
			End:   evidence.Excerpt[evidence.Deviation]{Items: []evidence.Deviation{{Text: "Secret default/w", Lacking: true}}},
		},
	}, {
		ID: "toy/recovers.stale-error", Outcome: ExpectedFailure, Expected: "never cleared", Got: "lastError | stays",
		Trials: []string{plan("create.patch-widgets.refused", "")},
	},
		{ID: "toy/" + plan("create.create-secrets.killed", ""), Outcome: Passed},
		{ID: "toy/" + plan("delete.list-nodes.refused", ""), Outcome: Skipped, Message: "the fault never fired"},
	}
	plan("delete.delete-secrets.refused", "")
	plan("delete.delete-secrets.delayed", "its own work")
	faults := []string{"refused", "failing", "throttled", "conflict", "killed"}
	for i := range more {
		name := plan(fmt.Sprintf("update.patch-kind%d.%s", i/len(faults), faults[i%len(faults)]), "")
		r.Results = append(r.Results, Result{ID: "toy/" + name, Outcome: Passed, Evidence: "evidence/chatter", Started: zero})
	}
	for i := range r.Results {
		r.Results[i].Level = SweepLevel
	}
	NewWithT(t).Expect(evidence.Write(filepath.Join(dir, "evidence", "chatter"), chatter())).To(Succeed())
	return r
}

func TestEveryFormatOfASweepSpeaksOfFindingsAndTrials(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	o := render(t, dir, sweptReport(t, dir, 0))
	const tally = "1 new finding, 1 accepted · 6 trials: 1 passed, 3 broke a rule, 1 never fired, 1 did not run"
	g.Expect(o.html).To(ContainSubstring(tally))
	g.Expect(o.markdown).To(And(ContainSubstring(tally), ContainSubstring(strings.ReplaceAll(`
### New findings

| Finding | Trials | Seen |
|---|---|---|
| ' toy/tells.create.create-secrets ' | 2 | ' nothing for 15s ' |

### Accepted findings

| Finding | Trials | Seen |
|---|---|---|
| ' toy/recovers.stale-error ' | 1 | ' lastError \| stays ' |
`, "'", "`"))))
	g.Expect(o.terminal).To(ContainSubstring(`
STATE        FINDING                          TRIALS  SEEN
new          toy/tells.create.create-secrets       2  nothing for 15s
accepted     toy/recovers.stale-error              1  lastError | stays
nonconformant: `))
	for _, text := range []string{o.html, o.markdown, o.terminal, o.annotations} {
		g.Expect(strings.ToLower(text)).NotTo(ContainSubstring("requirement"))
	}
}

func TestTheTableOfFindingsEndsAtTheTerminalsEdge(t *testing.T) {
	var out bytes.Buffer
	r, c := sweptReport(t, t.TempDir(), 0), NewConsole(&out, 0)
	r.Results[0].Got, c.width = strings.Repeat("x", 400), func() int { return 80 }
	NewWithT(t).Expect(c.findingTable(r)).To(And(HaveLen(3), HaveEach(MatchRegexp(`^.{50,80}$`))))
}

func TestCoverageHasEachTrialOfThePlan(t *testing.T) {
	var lines []string
	for _, table := range newListing(sweptReport(t, t.TempDir(), 0)).coverage(nil, maxRows) {
		lines = append(lines, fmt.Sprintf("%s %d/%d %s", table.Phase, table.Ran, table.Planned, table.Faults))
		for _, line := range table.Lines {
			for _, cell := range line.Cells {
				line.Target += "|" + cell.Sign
			}
			lines = append(lines, line.Target)
		}
	}
	NewWithT(t).Expect(lines).To(Equal([]string{
		"create 4/4 [refused failing killed]", "create secrets|✗|✗|✓", "patch widgets|a||",
		"delete 1/2 [refused delayed]", "delete secrets|○|s", "list nodes|?|",
	}))
}

func TestWhatIsCutIsFarFromTheFault(t *testing.T) {
	g := NewWithT(t)
	drawn := newTimeline("r0", Result{Outcome: Failed, Started: zero}, chatter(), maxMarks)
	has := func(summary string) bool {
		return slices.ContainsFunc(drawn.Marks, func(m mark) bool { return m.Summary == summary })
	}
	for i := 2950; i < 3150; i++ {
		g.Expect(has(fmt.Sprintf("line %d.", i))).To(BeTrue(), "line %d", i)
	}
	g.Expect([]bool{has("line 0."), has("line 5000."), has("line 5999.")}).To(Equal([]bool{false, false, true}))
	g.Expect(drawn.Marks).To(ContainElement(And(HaveField("Summary", "Normal Syncing"), HaveField("Count", 12), HaveField("LastAt", "+42.000s"))))
	shown := 0
	for _, m := range drawn.Marks {
		shown += m.Count
	}
	g.Expect(shown + drawn.Omitted).To(Equal(len(chatter())))
}

func TestTheLinesThatAcceptAFindingAreYAMLWhateverItsID(t *testing.T) {
	g, ids := NewWithT(t), []string{"tells.create.create-configmaps@a: b", "*x", "true", "#1"}
	var file struct{ Accepted map[string]string }
	g.Expect(yaml.Unmarshal([]byte(Acceptance{Key: "accepted", IDs: ids}.lines()), &file)).To(Succeed())
	for _, id := range ids {
		g.Expect(file.Accepted).To(HaveKey(id))
	}
}
