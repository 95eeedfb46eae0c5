package ports

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAReservedPortIsGivenOutOnceAndCanBeBound(t *testing.T) {
	g, seen := NewWithT(t), map[int]bool{}
	for range 50 { // without the reservation, 500 ports would have a repeat almost every time
		chosen, release, err := Reserve(10)
		g.Expect(err).NotTo(HaveOccurred())
		defer release()
		for _, port := range chosen {
			g.Expect(seen).NotTo(HaveKey(port))
			seen[port] = true
		}
		g.Expect(probe(chosen[0])).To(Succeed())
	}
}
