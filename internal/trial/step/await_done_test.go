package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestDoneIsAnErrorIfTheWorkloadGetsNowhereWithNoFault(t *testing.T) {
	trialtest.Scenario{Subject: "toy, idle", Rules: "recovers", Top: "within: {recover: 1s}", Steps: created}.
		EndsInError(t, "in the run clean.1, .*with no fault at work, the workload was not done within 1s")
}
