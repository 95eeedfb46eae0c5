package trial_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestAFaultThatNeverFiresIsNoPass(t *testing.T) {
	trialtest.Toy(`
		- fault: {verb: update, resource: configmaps, status: 403}
		- apply: widget.yaml
		- expect: done`).EndsInError(t, "the fault of step 1, .* never fired.*the nearest are: .*create configmaps default/w")
}

func TestAFaultThatNeverFiresIsNoFailure(t *testing.T) {
	trialtest.Toy(`
		- fault: {verb: update, resource: configmaps, status: 403}
		- apply: widget.yaml
		- expect: told
		  within: 50ms`).EndsInError(t, "never fired; step 3 would have failed")
}
