package step_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestCleanStateStopsTheTrialIfAChildIsMissing(t *testing.T) {
	ran := judged("steward", created+`
		- fault: {verb: create, resource: configmaps, status: 403}
		- delete: ConfigMap w
		- expect: fired > 0
		- await: clean-state
		- lift: all`).Record(t)
	NewWithT(t).Expect(ran).To(And(HaveField("Stopped", true), HaveField("Record.StepsRun", 7)))
}
