package step_test

import (
	"encoding/base64"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestMatchTakesFilesAndInlineObjects(t *testing.T) {
	s := trialtest.Toy(`
		- apply: widget.yaml
		- match: wanted.yaml
		- patch: {spec: {ports: [{port: 80, name: a}, {port: 443, name: b}]}}
		- match: {apiVersion: toy.example.com/v1, kind: Widget, spec: {ports: [{port: 443}, {port: 80}]}}
		  for: 5m`)
	s.Files = map[string]string{"wanted.yaml": `
		{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}, status: {ready: true}}
		---
		{apiVersion: v1, kind: ConfigMap, metadata: {ownerReferences: [{kind: Widget}]}}`}
	s.Passes(t)
}

func TestMatchFailsWithADiff(t *testing.T) {
	result := trialtest.Toy(ready+`
		- match: {apiVersion: toy.example.com/v1, kind: Widget, spec: {size: 2}, status: {ready: true}}
		  within: 50ms`).Fails(t, `step 3: within 50ms, .*Widget default/w differs in 1 value.*\n-  size: 2\n\+  size: 1\n`)
	NewWithT(t).Expect(result.Message).NotTo(ContainSubstring("resourceVersion"))
}

func TestMatchFailsIfThereIsNoSuchObject(t *testing.T) {
	trialtest.Toy(ready+`
		- match: [{apiVersion: v1, kind: ConfigMap, metadata: {name: w}}, {apiVersion: v1, kind: ConfigMap, metadata: {name: other}}]
		  within: 50ms`).Fails(t, `there is no ConfigMap other$`)
}

func TestMatchForATimeFailsOnAShortException(t *testing.T) {
	trialtest.Toy(`
		- apply: widget.yaml
		- match: {apiVersion: toy.example.com/v1, kind: Widget, status: {ready: true}}
		  for: 5m`).Fails(t, `step 2: for 5m0s, .*\n-  ready: true`)
}

const secret = ready + `
	- apply: {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: correct-horse, pin: "739", user: somebody-else}}`

// expectNoSecrets asserts that nothing in a value shows what the Secret s holds, or was expected to.
func expectNoSecrets(t *testing.T, shown string) {
	t.Helper()
	for _, value := range []string{"correct-horse", "battery-staple", "somebody-else", "739", "846"} {
		NewWithT(t).Expect(shown).NotTo(Or(ContainSubstring(value), ContainSubstring(base64.StdEncoding.EncodeToString([]byte(value)))))
	}
}

func TestMatchShowsNoValueOfASecret(t *testing.T) {
	result := trialtest.Toy(secret+`
		- match: {apiVersion: v1, kind: Secret, stringData: {password: correct-horse}}
		- match: {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: battery-staple, pin: "846", user: somebody-else}}
		  within: 50ms`).Fails(t, `step 5: .*differs in 2 values.*\n-  password: .*\n\+  password: .*\n   user: `)
	expectNoSecrets(t, digests.ReplaceAllString(result.Message, ""))
}

// digests matches the marks that stand for secrets, whose digits could be anything.
var digests = regexp.MustCompile(`[0-9a-f]{6,}`)
