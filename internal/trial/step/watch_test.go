package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestWatchShowsInTheAuditLog(t *testing.T) {
	const seen = `audit.exists(a, a.verb == "watch" && a.objectRef.resource == "podtemplates" && a.responseStatus.code in [200, 429])`
	trialtest.Toy(`
		- never: ` + seen + `
		  for: 10ms
		- watch: podtemplates
		- expect: ` + seen).Passes(t)
}
