package step_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestSteadyStatusWaitsForAStatusThatSaysDone(t *testing.T) {
	ran := judged("steward", `
		- submit: create
		- await: steady-status`+now("done")).Record(t)
	NewWithT(t).Expect(lasted(ran, record.Observe)).To(BeNumerically(">=", 300*time.Millisecond))
}
