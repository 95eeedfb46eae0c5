package proxy

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheOldestFaultThatIsNotUsedUpOrLiftedIsHit(t *testing.T) {
	g := NewWithT(t)
	var ledger Ledger[string]
	inject := func(name string, times int) *Entry[string] {
		entry, err := ledger.Inject(name, times)
		g.Expect(err).NotTo(HaveOccurred())
		return entry
	}
	other, once, lasting := inject("other", 0), inject("call", 1), inject("call", 0)
	hit := func() *Entry[string] { return ledger.Hit(func(e *Entry[string]) bool { return e.Fault == "call" }) }

	g.Expect(hit()).To(BeIdenticalTo(once))
	g.Expect(hit()).To(BeIdenticalTo(lasting))
	g.Expect(hit()).To(BeIdenticalTo(lasting))
	g.Expect(lasting.Lifted()).NotTo(BeClosed())
	lasting.Lift()
	lasting.Lift()
	g.Expect(lasting.Lifted()).To(BeClosed())
	g.Expect(hit()).To(BeNil())
	g.Expect([]int{other.Fired(), once.Fired(), lasting.Fired()}).To(Equal([]int{0, 1, 2}))

	_, err := ledger.Inject("call", -1)
	g.Expect(err).To(MatchError("it cannot fire -1 times"))
}
