package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestNeverPassesOnceItsTimeIsUp(t *testing.T) {
	trialtest.Toy(ready + `
		- never: gone
		  for: 5m`).Passes(t)
}

func TestNeverAllowsASpellWithinItsGrace(t *testing.T) {
	trialtest.Toy(`
		- apply: widget.yaml
		- never: '!done'
		  for: 50ms
		  grace: 2m`).Passes(t)
}

func TestNeverFailsOnASpellThatOutlastsItsGrace(t *testing.T) {
	trialtest.Toy(ready+`
		- never: done
		  for: 5m
		  grace: 1m`).Fails(t, "never done, but for spells of under 1m0s")
}

func TestNeverIsAnErrorIfItsConditionHadNoValue(t *testing.T) {
	trialtest.Toy(ready+`
		- never: object.status.redy
		  for: 50ms`).EndsInError(t, "could not have failed")
}
