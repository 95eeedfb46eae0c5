package step_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestAKilledSubjectStaysDownUntilItIsStarted(t *testing.T) {
	ran := trialtest.Toy(`
		- subject: kill
		- apply: widget.yaml
		- never: done
		  for: 300ms
		- subject: start
		- expect: done
		- subject: restart
		- expect: calls.exists(c, c.at > since && c.verb == "watch")`).Record(t)
	NewWithT(t).Expect(ran.Record.Processes).To(HaveLen(3))
}
