package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestStaleShowsTheSubjectADeletionOfThePast(t *testing.T) {
	trialtest.Scenario{Subject: "steward, by-name", Steps: ready + `
		- delete: applied
		- expect: gone` + ready + `
		- fault: {effect: stale, resource: widgets}
		- expect: calls.exists(c, c.at > since && c.verb == "delete" && c.resource == "configmaps") && !gone`}.Passes(t)
}
