package fault_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

// watching waits for both of the steward's watches.
const watching = `
	- expect: size(calls.filter(c, c.verb == "watch" && c.status == 200)) >= 2`

func TestBrokenSilencesAWatchUntilItIsLifted(t *testing.T) {
	trialtest.Steward(watching + `
		- fault: {effect: broken, resource: widgets}` + second + `
		- lift: all
		- expect: object.status.ready && calls.exists(c, c.at > since && c.verb == "watch")`).Passes(t)
}

func TestBrokenNeverFiresWithNoOpenWatch(t *testing.T) {
	trialtest.Toy(ready+`
		- fault: {effect: broken, resource: secrets}`).EndsInError(t, "never fired")
}
