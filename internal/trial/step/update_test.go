package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestUpdateChangesOnlyWhatDiffersFromTheLastFile(t *testing.T) {
	trialtest.Toy(ready + `
		- patch: {spec: {colour: red}}
		- update: {apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}, spec: {shape: round}}
		- expect: 'object.spec == {"colour": "red", "shape": "round"}'`).Passes(t)
}
