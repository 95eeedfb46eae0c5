package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestConflictHitsOneWrite(t *testing.T) {
	trialtest.Steward(`
		- fault: {verb: patch, resource: widgets, effect: conflict}` + ready + `
		- expect: calls.filter(c, c.injected).map(c, c.status) == [409]`).Passes(t)
}
