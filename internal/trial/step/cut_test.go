package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestCutEndsTheSilenceOfAFault(t *testing.T) {
	trialtest.Steward(ready + `
		- fault: {effect: broken}
		- apply: {apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: second}}
		- never: has(object.status)
		  for: 300ms
		- cut: all
		- expect: object.status.ready`).Passes(t)
}
