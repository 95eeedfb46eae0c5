package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestNoMatchPassesIfOneValueDiffers(t *testing.T) {
	trialtest.Toy(ready + `
		- noMatch: {apiVersion: toy.example.com/v1, kind: Widget, spec: {size: 2}, status: {ready: true}}
		  for: 5m
		- delete: applied
		- noMatch: widget.yaml
		- noMatch: {apiVersion: v1, kind: ConfigMap}`).Passes(t)
}

func TestNoMatchFailsWithWhatMatches(t *testing.T) {
	trialtest.Toy(ready+`
		- noMatch: widget.yaml
		  within: 50ms`).Fails(t, `no object matches widget.yaml.*Widget default/w does.*\n\+  size: 1`)
}

func TestNoMatchShowsNoValueOfASecret(t *testing.T) {
	result := trialtest.Toy(secret+`
		- noMatch: {apiVersion: v1, kind: Secret, stringData: {password: correct-horse, pin: "739"}}
		  for: 5m`).Fails(t, `Secret default/s does.*\n\+  password: `)
	expectNoSecrets(t, digests.ReplaceAllString(result.Message, ""))
}
