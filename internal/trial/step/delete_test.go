package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestDeleteTakesEachForm(t *testing.T) {
	trialtest.Toy(ready + `
		- delete: ConfigMap w*
		- noMatch: {apiVersion: v1, kind: ConfigMap}
		- delete: login.yaml
		- noMatch: login.yaml
		- expect: '!gone'
		- delete: applied
		- expect: gone`).Passes(t)
}
