package step_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestWaitLastsItsTimeOrUntilItsCondition(t *testing.T) {
	ran := trialtest.Toy(`
		- apply: widget.yaml
		- wait: 10m
		  until: done
		- always: done
		  for: 10ms
		- wait: 50ms
		  until: gone
		- wait: 3m`).Record(t)
	last := ran.Record.Steps[len(ran.Record.Steps)-1]
	g := NewWithT(t)
	g.Expect(last.Began).To(BeNumerically("<", 10*time.Minute))
	g.Expect(last.Ended - last.Began).To(BeNumerically(">=", 3*time.Minute))
}
