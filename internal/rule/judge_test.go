package rule

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestEachOfTwoFaultsIsJudgedByItsOwnHits(t *testing.T) {
	g, judge := NewWithT(t), learn(terms, clean, nil)
	reads := record.Call{Verb: "get", Resource: "secrets"}
	both := refused.with(wholeHold, lifted(16.2),
		fault(record.Create, reads, failingFault, 17), fault(record.Create, reads, failingFault, 18),
		func(r *record.Record) { r.Faults[1].Injected = seconds(16.5) }, step(record.Create, record.Hold, 17, 60))

	run := judge.Judge(both.record(), 0)
	g.Expect(run.Fired).To(BeTrue())
	g.Expect(run.Violations).To(HaveExactElements(
		And(HaveField("ID()", silent), HaveField("FaultView", 0), HaveField("Circumstance", ContainSubstring("create configmaps is refused (403): 1 call for"))),
		And(HaveField("ID()", "tells.create.get-secrets"), HaveField("FaultView", 1), HaveField("Circumstance", ContainSubstring("get secrets fails (500): 2 calls in 1s")))))

	run = judge.Judge(both.with(event(2, theW, true, "it has failed")).record(), 0)
	g.Expect(run.Violations).To(HaveExactElements(HaveField("ID()", "tells.create.get-secrets")), "a Warning about the first fault does not report the second")

	run = judge.Judge(refused.with(wholeHold, func(r *record.Record) { r.Faults = append(r.Faults, failingFault) }).record(), 0)
	g.Expect(run.Fired).To(BeFalse(), "the second fault has not fired")
	g.Expect(run.Violations).To(HaveExactElements(HaveField("ID()", silent)))
}
