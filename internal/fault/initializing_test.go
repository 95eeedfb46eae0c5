package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestInitializingTurnsListsAwayUntilItIsLifted(t *testing.T) {
	trialtest.Steward(watching + `
		- fault: {effect: initializing, resource: widgets}
		- expect: calls.exists(c, c.verb == "list" && c.status == 429)` + second + `
		- lift: all
		- expect: object.status.ready`).Passes(t)
}
