package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestPatchTakesEachForm(t *testing.T) {
	s := trialtest.Toy(ready + `
		- patch: merge.yaml
		- expect: object.spec.size == 2
		- patch: operations.yaml
		- expect: '!has(object.spec.size)'
		- patch: {status: {note: mine}}
		- expect: object.status.note == "mine"
		- patch: {data: {a: b}}
		  of: ConfigMap w*
		- match: {apiVersion: v1, kind: ConfigMap, data: {a: b}}`)
	s.Files = map[string]string{"merge.yaml": "spec: {size: 2}", "operations.yaml": "- {op: remove, path: /spec/size}"}
	s.Passes(t)
}

func TestAPatchThatDoesNotApplyIsAnError(t *testing.T) {
	trialtest.Toy(ready+`
		- patch: [{op: remove, path: /spec/absent}]`).EndsInError(t, "step 3: ")
}
