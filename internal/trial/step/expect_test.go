package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestExpectSeesAStateThatHasPassed(t *testing.T) {
	trialtest.Toy(`
		- apply: widget.yaml
		- expect: '!has(object.status)'
		- expect: object.status.ready`).Passes(t)
}

func TestExpectFailsWithTheValuesThatItRead(t *testing.T) {
	trialtest.Toy(ready+`
		- expect: object.spec.size == 2
		  within: 50ms`).Fails(t, `step 3: within 50ms, object.spec.size == 2.*object.spec.size = 1`)
}
