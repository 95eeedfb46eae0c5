package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestDelayedHoldsBackEachChange(t *testing.T) {
	trialtest.Toy(`
		- fault: {verb: watch, resource: widgets, effect: delayed, by: 700ms}` + ready + `
		- expect: calls.exists(c, c.verb == "create") && calls.all(c, c.verb != "create" || c.at >= since + 0.7)`).Passes(t)
}
