package fault_test

import (
	"fmt"
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestMain(m *testing.M) { trialtest.Main(m) }

// ready is the first two steps of most tests.
const ready = `
	- apply: widget.yaml
	- expect: done`

// second applies another Widget, and shows that the subject does not hear of it.
const second = `
	- apply: {apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: second}}
	- never: has(object.status)
	  for: 300ms`

// lasting returns a scenario in which a fault answers each create of a ConfigMap with a status, until it is lifted.
func lasting(fault string, status int) trialtest.Scenario {
	return trialtest.Toy(fmt.Sprintf(`
		- fault: {verb: create, resource: configmaps, %s}
		- apply: widget.yaml
		- expect: size(calls.filter(c, c.injected && c.status == %d)) >= 2 && !done
		- noMatch: {apiVersion: v1, kind: ConfigMap}
		  for: 1ms
		- lift: all
		- expect: done`, fault, status))
}
