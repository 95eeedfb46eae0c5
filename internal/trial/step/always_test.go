package step_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestAlwaysPassesOnceItsTimeIsUp(t *testing.T) {
	ran := trialtest.Toy(ready + `
		- always: done
		  for: 5m`).Record(t)
	NewWithT(t).Expect(ran.Record.End).To(BeNumerically(">=", 5*time.Minute))
}

func TestAlwaysFailsOnAShortException(t *testing.T) {
	trialtest.Toy(`
		- apply: widget.yaml
		- always: done
		  for: 5m`).Fails(t, "step 2: for 5m0s, always done")
}
