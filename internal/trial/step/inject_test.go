package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestAFaultHitsOnlyTheCallsThatItNames(t *testing.T) {
	trialtest.Toy(ready + `
		- fault: {verb: create, resource: configmaps, name: hit, status: 418}
		- apply: {apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: spared}}
		- expect: object.status.ready && fired == 0
		- apply: {apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: hit}}
		- expect: fired > 0 && calls.exists(c, c.injected && c.status == 418)`).Passes(t)
}
