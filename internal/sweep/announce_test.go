package sweep

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/trial"
)

func TestAFindingThatGrowsIsPrintedOnceAndThenOnlyItsNewID(t *testing.T) {
	g, out := NewWithT(t), &strings.Builder{}
	s := newSweep(Options{}, nil, trial.Job{})
	s.Engine = &engine.Engine{Console: report.NewConsole(out, 0)}
	s.ledger = newLedger(index{Workload: "w", Rerun: []string{"telltale", "sweep", "w.yaml"}}, t.TempDir())
	printedAfter := func(call string, replay int) string {
		violation := rule.Violation{Rule: rule.Rule{Name: "tells"}, Cause: call, Symptom: "silence"}
		s.enter(&entry{Run: rule.Run{Trial: call + ".refused", Replay: replay, Judged: true, Violations: []rule.Violation{violation}}})
		out.Reset()
		s.locate()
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
