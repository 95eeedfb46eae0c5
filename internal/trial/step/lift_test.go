package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestLiftEndsOnlyTheFaultThatItNames(t *testing.T) {
	trialtest.Steward(`
		- fault: {verb: get, resource: secrets, status: 403}
		  as: first
		- fault: {verb: create, resource: configmaps, status: 403}
		- apply: widget.yaml
		- expect: object.status.lastError.contains("secrets")
		- lift: first
		- expect: object.status.lastError.contains("configmaps")
		- lift: all
		- expect: done`).Passes(t)
}
