package step_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestACleanRunWaitsOutQuietAndRest(t *testing.T) {
	g, ran := NewWithT(t), judged("steward", created+"\n- await: rest").Record(t)
	g.Expect(lasted(ran, record.Settle)).To(BeNumerically(">=", 250*time.Millisecond))
	g.Expect(lasted(ran, record.Rest)).To(BeNumerically(">=", 800*time.Millisecond))
}
