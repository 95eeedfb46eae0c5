package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestExpiredMakesTheSubjectListAgain(t *testing.T) {
	trialtest.Steward(watching + `
		- fault: {effect: expired, resource: widgets}` + second + `
		- lift: all
		- expect: object.status.ready && calls.exists(c, c.at > since && c.verb == "list")`).Passes(t)
}
