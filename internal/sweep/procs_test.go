package sweep

import (
	"math"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAsManyTrialsRunAtOnceAsCoresAndMemoryAllow(t *testing.T) {
	for _, c := range []struct {
		cores          int
		skipsTime      bool
		free, perTrial uint64
		want           int
	}{
		{1, false, 16 << 30, 1 << 30, 6}, {2, false, 16 << 30, 1 << 30, 12}, {64, false, math.MaxUint64, 1 << 30, 12}, {4, false, 6 << 30, 1 << 30, 6},
		{4, false, 100 << 20, 1 << 30, 1}, {4, false, 6 << 30, 2 << 30, 3}, {4, false, 4 << 30, 400 << 20, 10},
		{2, true, 16 << 30, 1 << 30, 3}, {64, true, math.MaxUint64, 1 << 30, 12}, {8, true, 4 << 30, 2 << 30, 2},
	} {
		NewWithT(t).Expect(procsFor(c.cores, c.skipsTime, c.free, c.perTrial)).To(Equal(c.want), "%+v", c)
	}
}
