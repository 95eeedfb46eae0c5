package sweep

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
)

func TestAnObjectWithNoStatusIsSilentAndTellsNoLie(t *testing.T) {
	const killed = "create.create-configmaps.killed"
	expect(t, toyOptions(t, "statusless", "done: true\nwithin: {tell: 3s}", refusedCreate, killed), report.ExitFailed,
		map[string]report.Outcome{"clean": report.Passed, killed: report.Passed, "tells.create.create-configmaps": report.Failed})
}

func TestATrialWaitsForTheLateWorkOnAnObjectWithNoStatus(t *testing.T) {
	const restarted = "running.subject.restarted"
	o := toyOptions(t, "statusless, dawdles", "done: true", restarted)
	expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed, restarted: report.Passed})
	r, err := record.Load[record.Record](o.Out, restarted)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	reach, _ := r.Step(record.Create, record.Reach)
	NewWithT(t).Expect(r.Until(reach.Ended)).To(ContainElement(HaveField("Name", "late")))
}

func TestDoneTrueIsRefusedWhereItWouldHideABug(t *testing.T) {
	for flaws, want := range map[string]string{"sound": "Widget w has ready=true", "idle": "the subject has made nothing"} {
		t.Run(flaws, func(t *testing.T) {
			var output strings.Builder
			status, err := Run(t.Context(), nil, toyOptions(t, flaws, "done: true"), &output)
			NewWithT(t).Expect(status, err).To(Equal(report.ExitError), output.String())
			NewWithT(t).Expect(output.String()).To(And(ContainSubstring("done: true is for objects that have no status"), ContainSubstring(want)))
		})
	}
}
