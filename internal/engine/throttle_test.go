package engine

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAThrottleClosesOnceForOneOverloadAndOpensSlowly(t *testing.T) {
	g, before := NewWithT(t), time.Now().Add(-time.Minute)
	var th throttle
	g.Expect(th.allows(maxProcs)).To(BeTrue())
	th.ease(8, before)
	th.ease(7, before)
	g.Expect([]bool{th.allows(4), th.allows(5)}).To(Equal([]bool{true, false}))
	for range 3 {
		th.ease(6, time.Now().Add(time.Minute))
	}
	g.Expect(th.allowed).To(Equal(1))
	th.ended()
	g.Expect(th.allowed).To(Equal(1))
	th.ended()
	g.Expect(th.allowed).To(Equal(2))
}
