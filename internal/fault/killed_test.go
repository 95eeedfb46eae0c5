package fault_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestKilledCarriesOutTheWriteAndRestartsTheSubject(t *testing.T) {
	ran := trialtest.Toy(`
		- fault: {verb: create, resource: configmaps, effect: killed}` + ready + `
		- expect: fired == 1 && calls.exists(c, c.verb == "create" && !c.injected && c.status == 409)`).Record(t)
	NewWithT(t).Expect(ran.Record.Processes).To(HaveLen(2))
}
