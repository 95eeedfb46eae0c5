package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestLostReplyCarriesOutTheWrite(t *testing.T) {
	trialtest.Toy(`
		- fault: {verb: create, resource: configmaps, effect: lost-reply}` + ready + `
		- expect: fired == 1 && calls.exists(c, c.verb == "create" && !c.injected && c.status == 409)`).Passes(t)
}
