package fault_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/trialtest"
	"github.com/telltale/telltale/internal/trial"
)

// onChild runs a requirement with rules, in which a fault hits a child of the toy. The toy never repairs one.
func onChild(t *testing.T, fault, then string) trial.Ran {
	t.Helper()
	return trialtest.Scenario{Subject: "toy, deploys", Rules: "drift", Top: "controllerManager: false", Steps: `
		- submit: create
		- await: done
		- await: quiet
		- fault: {` + fault + `}
		  phase: running
		- ` + then}.Record(t)
}

func TestAFaultOnAChildThatIsNotThereStopsTheTrial(t *testing.T) {
	ran := onChild(t, "effect: deleted, object: ConfigMap default/other", "await: repaired")
	NewWithT(t).Expect(ran).To(And(HaveField("Stopped", true), HaveField("Unfired", MatchError(ContainSubstring("has made no such object")))))
}
