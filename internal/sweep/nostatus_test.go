package sweep

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
)

func TestAnObjectWithNoStatusIsSilentAndTellsNoLie(t *testing.T) {
	const killed = "create.create-configmaps.killed"
	expect(t, toyOptions(t, "statusless", "done: true\nwithin: {tell: 3s}", refusedCreate, killed), report.ExitFailed,
		map[string]report.Outcome{"clean": report.Passed, killed: report.Passed, "tells.create.create-configmaps": report.Failed})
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
