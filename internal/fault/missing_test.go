package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestMissingTakesAGivenObjectAwayUntilItIsLifted(t *testing.T) {
	trialtest.Steward(`
		- fault: {effect: missing, object: Secret login}
		- apply: widget.yaml
		- expect: told && object.status.lastError.contains("not found")
		- lift: all
		- expect: done`).Passes(t)
}

func TestMissingIsAnErrorIfAFinalizerKeepsTheObject(t *testing.T) {
	trialtest.Toy(ready+`
		- patch: {metadata: {finalizers: [example.com/keep]}}
		  of: Secret login
		- fault: {effect: missing, object: Secret login}
		- lift: all`).EndsInError(t, "Secret login never went missing")
}
