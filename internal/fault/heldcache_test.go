package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestHeldCacheHasWatchesRefusedUntilItIsLifted(t *testing.T) {
	trialtest.Toy(`
		- fault: {effect: held-cache, resource: podtemplates}
		- watch: podtemplates
		- expect: audit.exists(a, a.objectRef.resource == "podtemplates" && a.responseStatus.code == 429)
		- lift: all`).Passes(t)
}
