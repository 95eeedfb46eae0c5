//go:build soak

package main

import (
	"flag"
	"fmt"
	"os/exec"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
)

var (
	rounds = flag.Int("rounds", 20, "how often the soak runs the strict level")
	loops  = flag.Int("loops", runtime.GOMAXPROCS(0), "how many busy loops run beside it; 0 suits a machine that is busy already")
)

// strictRun asserts that every requirement passes, in the order that the seed gives.
func strictRun(s *session, seed int) (finish func()) {
	s.start("run", "--level=strict", fmt.Sprint("--shuffle=", seed))
	return func() {
		s.finish(0)
		s.Expect(s.outcomes()).To(And(HaveLen(1), HaveKeyWithValue(report.Passed, HaveLen(66))))
	}
}

func TestSoakWithEveryCoreBusy(t *testing.T) {
	for range *loops {
		// It ends with the test, or by itself when the test's process is gone.
		load := exec.CommandContext(t.Context(), "sh", "-c", `while kill -0 $PPID; do i=0; while [ $i -lt 10000 ]; do i=$((i+1)); done; done`)
		NewWithT(t).Expect(load.Start()).To(Succeed())
		t.Cleanup(func() { _ = load.Wait() })
	}
	for seed := 1; seed <= *rounds; seed++ {
		t.Run(fmt.Sprint("shuffle ", seed), func(t *testing.T) { strictRun(newSession(t), seed)() })
	}
}

func TestSoakFourRunsAtOnce(t *testing.T) {
	for seed := 101; seed <= 104; seed++ {
		defer strictRun(newSession(t), seed)()
	}
}
