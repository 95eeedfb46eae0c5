package timing

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAFactorNeitherShortensSetupNorOutlastsADrainAttempt(t *testing.T) {
	for factor, want := range map[Factor]struct{ reaction, midDrain, setup time.Duration }{
		0:    {10 * time.Second, 10 * time.Second, time.Minute},
		0.5:  {5 * time.Second, 5 * time.Second, time.Minute},
		2:    {20 * time.Second, 20 * time.Second, 2 * time.Minute},
		1000: {10000 * time.Second, 20 * time.Second, 1000 * time.Minute},
	} {
		NewWithT(t).Expect([]time.Duration{factor.Reaction(), factor.MidDrain(), factor.Setup()}).
			To(Equal([]time.Duration{want.reaction, want.midDrain, want.setup}), "factor %v", factor)
	}
}
