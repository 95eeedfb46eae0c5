package sweep

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
)

func TestAFindingThatGrowsIsPrintedOnceAndThenOnlyItsNewID(t *testing.T) {
	g, out := NewWithT(t), &strings.Builder{}
	s := &sweep{Engine: &engine.Engine{Console: report.NewConsole(out, 0)}, announced: map[string]string{}}
	s.ledger = newLedger(index{Workload: "w", Rerun: []string{"telltale", "sweep", "w.yaml"}}, t.TempDir())
	printedAfter := func(call string, replay int) string {
		violation := judge.Violation{Rule: judge.Rule{Name: "tells"}, Cause: call, Symptom: "silence"}
		s.enter(&entry{Run: judge.Run{Trial: record.Trial{Name: call + ".refused", Fault: record.Refused}, Replay: replay, Judged: true, Violations: []judge.Violation{violation}}})
		out.Reset()
		s.due()
		return out.String()
	}
	g.Expect(printedAfter("create.get-secrets", 0)).To(BeEmpty())
	g.Expect(printedAfter("create.get-secrets", 1)).To(HavePrefix("FAIL w/tells.create.get-secrets"))
	g.Expect(printedAfter("create.update-secrets", 0)).To(BeEmpty())
	g.Expect(printedAfter("create.create-secrets", 0)).To(Equal(
		"w/tells.create.get-secrets has the same cause as w/tells.create.create-secrets, under which id both are reported\n"))
	g.Expect(printedAfter("create.patch-secrets", 0)).To(BeEmpty())
}
