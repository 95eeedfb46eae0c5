package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestCloudTokenExpiresAtItsNextUse(t *testing.T) {
	trialtest.Scenario{Subject: "toy", Cloud: true, Steps: `
		- fault: {service: identity, effect: token-expired}
		- run: ['${SELF}', client, network, n]
		- expect: calls.filter(c, c.method == "POST").map(c, c.status) == [201, 401, 201, 201]`}.Passes(t)
}
