package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestConditionsHaveQuantitiesAndBase64(t *testing.T) {
	trialtest.Toy(ready+`
		- apply: {apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {memory: 1Gi}}, stringData: {password: correct-horse}}
		- expect: quantity(object.metadata.annotations.memory) == quantity("1024Mi")
		- expect: string(base64.decode(object.data.password)) == "correct-horse"
		- expect: quantity(object.metadata.annotations.memory).isLessThan(quantity("1G"))
		  within: 50ms`).Fails(t, `step 6: .*1Gi`)
}

func TestLogHasWhatTheSubjectWrote(t *testing.T) {
	trialtest.Scenario{Subject: "toy, chatty", Steps: `
		- expect: log.contains("started as")
		- expect: log.contains("never said")
		  within: 50ms`}.Fails(t, `step 2: .*log ends with `)
}

func TestConditionsSeeTheSubjectsCallsAndEffects(t *testing.T) {
	trialtest.Toy(ready + `
		- expect: calls.exists(c, c.verb == "create" && c.resource == "configmaps" && c.name == "w" && c.status == 201)
		- expect: audit.exists(a, a.verb == "create" && a.objectRef.resource == "configmaps")
		- expect: effects.count("ConfigMap default/*") == 1 && size(violations) == 0`).Passes(t)
}
