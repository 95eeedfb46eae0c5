package supervise

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAProgramGetsItsTimerSlack(t *testing.T) {
	g := NewWithT(t)
	p, err := Start(t.TempDir(), Command{Args: []string{"/bin/cat", "/proc/self/timerslack_ns"}, TimerSlack: 3 * time.Millisecond})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.Exit()).To(BeZero())
	g.Expect(p.Output.String()).To(Equal("3000000\n"))
}
