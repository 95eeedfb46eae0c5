package sweep

import (
	"math"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAsManyTrialsRunAtOnceAsCoresAndMemoryAllow(t *testing.T) {
	for _, c := range []struct {
		cores  int
		memory uint64
		want   int
	}{{1, 16 << 30, 6}, {2, 16 << 30, 12}, {64, math.MaxUint64, 12}, {4, 6 << 30, 6}, {4, 100 << 20, 1}} {
		NewWithT(t).Expect(procsFor(c.cores, c.memory)).To(Equal(c.want), "%+v", c)
	}
}
