package fault_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestAPITokenExpiresAMinuteAfterItIsRenewed(t *testing.T) {
	// The minute passes on the fast clock, so the toy has not read its token again.
	ran := trialtest.Scenario{Subject: "toy", InCluster: true, Steps: ready + `
		- fault: {effect: token-expired}
		- apply: {apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: second}}
		- expect: calls.exists(c, c.status == 401)`}.Record(t)
	f := ran.Record.Faults[0]
	NewWithT(t).Expect(f.Fired - f.Injected).To(BeNumerically(">", time.Minute))
}
