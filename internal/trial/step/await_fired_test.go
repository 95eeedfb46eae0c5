package step_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestFiredStopsTheTrialIfTheCallIsNotMade(t *testing.T) {
	ran := judged("steward", `
		- fault: {verb: update, resource: secrets, status: 403}
		- submit: create
		- await: fired
		- lift: all`).Record(t)
	NewWithT(t).Expect(ran).To(And(HaveField("Stopped", true), HaveField("Record.StepsRun", 3), HaveField("Unfired", HaveOccurred())))
}
