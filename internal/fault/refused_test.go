package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestRefusedLastsUntilItIsLifted(t *testing.T) { lasting("effect: refused", 403).Passes(t) }

func TestARefusedWatchTakesListsAwayToo(t *testing.T) {
	trialtest.Steward(`
		- fault: {verb: watch, resource: configmaps, status: 403}
		- expect: calls.exists(c, c.verb == "list" && c.resource == "configmaps" && c.status == 403)`).Passes(t)
}

func TestAServiceIsRefusedWithABody(t *testing.T) {
	s := trialtest.Steward(`
		- fault: {service: shop, method: POST, path: /orders, status: 402, body: pay first}
		- apply: widget.yaml
		- expect: object.status.lastError == "402 payment required"
		- lift: all
		- expect: done`)
	s.Top = `services: {shop: {command: ['${SELF}', shop, '127.0.0.1:${PORT_1}'], url: 'http://127.0.0.1:${PORT_1}'}}`
	s.Passes(t)
}
