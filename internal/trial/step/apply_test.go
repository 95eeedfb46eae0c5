package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestApplyCreatesAndThenUpdates(t *testing.T) {
	trialtest.Toy(ready + `
		- apply:
		    - {apiVersion: v1, kind: ConfigMap, metadata: {name: extra}, data: {a: b}}
		    - {apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}, spec: {colour: red}}
		- expect: 'object.spec == {"colour": "red"} && object.metadata.generation == 2'
		- expect: objects.exists(o, o.metadata.name == "extra" && o.data.a == "b")`).Passes(t)
}

func TestApplyOfAnInvalidObjectSuggestsRejected(t *testing.T) {
	trialtest.Toy(ready+invalid).EndsInError(t, "step 3: .*no spaces.*give the step the key rejected")
}
