package step_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestSubmitTakesTheObjectsThroughEachPhase(t *testing.T) {
	ran := judged("steward", `
		- submit: given
		- noMatch: widget.yaml`+created+`
		- submit: update
		- expect: object.spec.size == 2
		- submit: delete
		- await: done
		- expect: gone
		- submit: remake
		- await: done
		- expect: done && object.spec.size == 2`).Record(t)
	g := NewWithT(t)
	g.Expect(ran.Stopped).To(BeFalse())
	g.Expect(ran.Record.Remade).To(ConsistOf(HaveField("UID", Not(Equal(ran.Record.Applied[0].UID)))))
}
