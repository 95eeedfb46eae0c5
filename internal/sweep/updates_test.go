package sweep

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
)

// shopperOptions has a toy that polls the shop every two minutes, and an update that makes its Widget larger and then places an order.
func shopperOptions(t *testing.T, flaws, order string, focus ...string) Options {
	self, err := os.Executable()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	o := copierOptions(t, flaws, fmt.Sprintf(`services: {shop: {command: [%q, shop, "127.0.0.1:${PORT_1}"], url: "http://127.0.0.1:${PORT_1}"}}
update: [other.yaml, {service: shop, %s}, largest.yaml]`, self, order), focus...)
	for name, size := range map[string]int{"widget.yaml": 2, "other.yaml": 5, "largest.yaml": 7} {
		write(t, o, name, fmt.Sprintf(`{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}, spec: {shopURL: "${SERVICE_SHOP_URL}", size: %d}}`, size))
	}
	return o
}

const orderedUpdate = "update-2.update-configmaps.killed"

func TestEachStepOfAnUpdateGetsItsTrials(t *testing.T) {
	trials := []string{orderedUpdate, "update-3.update-configmaps.killed"}
	expect(t, shopperOptions(t, "", "call: POST /orders", trials...), report.ExitOK,
		map[string]report.Outcome{"clean": report.Passed, trials[0]: report.Passed, trials[1]: report.Passed})
}

func TestAnErrorThatIsDroppedAfterAChangeToAServiceIsFound(t *testing.T) {
	r := expect(t, shopperOptions(t, "drops-errors", "call: POST /orders", "update-2.update-configmaps.refused"), report.ExitFailed, nil)
	NewWithT(t).Expect(outcomesOf(r)).To(HaveKeyWithValue("tells.update-2.update-configmaps", report.Failed))
}

func TestAChangeToAServiceThatTheSubjectNeverActsOnIsAnError(t *testing.T) {
	r := expect(t, shopperOptions(t, "", `run: ["true", "${WORKDIR}"]`, orderedUpdate), report.ExitError, nil)
	NewWithT(t).Expect(r.Results[0].Message).To(MatchRegexp(`the subject changed nothing within \S+ of true on the service shop`))
}
