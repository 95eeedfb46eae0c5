package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestConflictBeatsOneWriteThatNamesAVersion(t *testing.T) {
	trialtest.Scenario{Subject: "steward, versioned", Steps: `
		- fault: {verb: patch, resource: widgets, effect: conflict}` + ready + `
		- expect: fired == 1 && calls.filter(c, c.injected).map(c, c.status) == [422] && !has(object.metadata.annotations)`}.Passes(t)
}

func TestConflictSparesAWriteThatCannotLose(t *testing.T) {
	trialtest.Steward(`
		- fault: {verb: patch, resource: widgets, effect: conflict}`+ready).EndsInError(t, "never fired")
}

func TestAStatusOf409HitsAnyWrite(t *testing.T) {
	trialtest.Steward(`
		- fault: {verb: patch, resource: widgets, status: 409, times: 1}` + ready + `
		- expect: calls.filter(c, c.injected).map(c, c.status) == [409]`).Passes(t)
}
