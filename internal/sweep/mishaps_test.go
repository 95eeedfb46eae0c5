package sweep

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

const failingCreate = "create.create-configmaps.failing"

func TestASubjectThatIsStarvedMakesNoFinding(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows that a process is stopped")
	}
	for flaws, want := range map[string]report.Outcome{"faints, once": report.Passed, "faints": report.Skipped} {
		t.Run(flaws, func(t *testing.T) {
			o := toyOptions(t, flaws, "within: {tell: 3s}", failingCreate)
			status := map[report.Outcome]int{report.Passed: report.ExitOK, report.Skipped: report.ExitError}[want]
			r := expect(t, o, status, map[string]report.Outcome{"clean": report.Passed, failingCreate: want})
			NewWithT(t).Expect(last(r).Starved).To(Equal(want == report.Skipped))
			NewWithT(t).Expect(filepath.Join(o.Out, "records", failingCreate+".replay-1.record.json")).NotTo(BeAnExistingFile())
		})
	}
}

func TestASubjectThatBacksOffIsToldFromOneThatHasGivenUp(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux skips time")
	}
	for flaws, finding := range map[string]bool{"hurried": false, "hurried, quits": true} {
		t.Run(flaws, func(t *testing.T) {
			o := toyOptions(t, flaws, "", failingCreate)
			if finding {
				r := expect(t, o, report.ExitFailed, map[string]report.Outcome{"clean": report.Passed, "recovers.create.create-configmaps": report.Failed})
				NewWithT(t).Expect(last(r).Want).To(ContainSubstring("within 20m0s"))
				return
			}
			r := expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed, failingCreate: report.Passed})
			NewWithT(t).Expect(r.Results[0].Notes).To(ContainElement(ContainSubstring("it recovers only after")))
		})
	}
}

func TestASweepIsResumedWhereItStopped(t *testing.T) {
	const killed, lost = "create.create-configmaps.killed", "create.create-configmaps.lost-reply"
	g, o := NewWithT(t), toyOptions(t, "forgetful", "done: ''", killed, lost, failingCreate)
	first := expect(t, o, report.ExitFailed, nil)

	// As a kill leaves it: with no index, a record that is half written, and a replay that has not ended.
	g.Expect(record.Remove(o.Out, indexName)).To(Succeed())
	replays := slices.DeleteFunc(record.Names(o.Out), func(name string) bool { return !strings.HasSuffix(name, ".replay-1"+resultSuffix) })
	g.Expect(replays).NotTo(BeEmpty())
	for _, name := range replays {
		g.Expect(record.Remove(o.Out, name)).To(Succeed())
	}
	g.Expect(os.Truncate(filepath.Join(o.Out, "records", killed+".record.json"), 100)).To(Succeed())
	before := files(t, o.Out)
	o.Resume = true
	second := expect(t, o, report.ExitFailed, outcomesOf(first))
	g.Expect(second.NotRun).To(Equal(first.NotRun))
	g.Expect(last(second).Timeline).To(Equal(last(first).Timeline))
	var again []string
	for name, digest := range files(t, o.Out) {
		if name, ok := strings.CutSuffix(filepath.Base(name), resultSuffix+".record.json"); ok && before["records/"+name+resultSuffix+".record.json"] != digest {
			again = append(again, name)
		}
	}
	g.Expect(again).To(And(ContainElements(killed, HaveSuffix(".replay-1")), HaveEach(Or(Equal(killed), HaveSuffix(".replay-1")))))
}

func TestASweepThatIsRefusedTouchesNothing(t *testing.T) {
	g, o := NewWithT(t), toyOptions(t, "script.txt", "", "clean")
	edit := func(name, more string) (undo func()) {
		path := filepath.Join(filepath.Dir(o.Workload), name)
		content, _ := os.ReadFile(path)
		g.Expect(os.WriteFile(path, slices.Concat(content, []byte(more)), 0o600)).To(Succeed())
		return func() { g.Expect(os.WriteFile(path, content, 0o600)).To(Succeed()) }
	}
	edit("script.txt", "one")
	expect(t, o, report.ExitOK, nil)
	before := files(t, o.Out)
	refused := func(o Options, want string) {
		t.Helper()
		status, err := Run(t.Context(), nil, o, io.Discard)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
		g.Expect(status).To(Equal(report.ExitUsage))
	}
	folder, err := report.Claim(o.Out, report.SweepCommand)
	g.Expect(err).NotTo(HaveOccurred())
	refused(o, "is in use")
	folder.Release()

	o.Resume = true
	for name, c := range map[string]struct{ more, want string }{
		"script.txt":  {"two", "the subject has changed"},
		"toy.yaml":    {"\nignore: [status.ready]", "the workload has changed"},
		"widget.yaml": {"\n---\n{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: x}}", "the workload has changed"},
	} {
		undo := edit(name, c.more)
		refused(o, c.want)
		undo()
	}
	strict, elsewhere := o, o
	strict.Level, elsewhere.Out = stage.Strict, t.TempDir()
	refused(strict, "--level core --timeout-factor 0.5, and this is")
	refused(elsewhere, "has no sweep to resume")
	g.Expect(files(t, o.Out)).To(Equal(before))

	edit("toy.yaml", "\n# a comment\naccepted: {recovers.stale-error: known}")
	expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed})
}
