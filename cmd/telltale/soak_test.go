//go:build soak

package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
)

var (
	rounds = flag.Int("rounds", 20, "how often the soak runs the strict level, and each sweep")
	loops  = flag.Int("loops", runtime.GOMAXPROCS(0), "how many busy loops run beside it; 0 suits a machine that is busy already")
)

// soakSession keeps the reports and the evidence if the test fails, which may be once in hours.
func soakSession(t *testing.T) *session {
	s := newSession(t)
	t.Cleanup(func() {
		if t.Failed() {
			s.Expect(os.CopyFS(t.ArtifactDir(), os.DirFS(s.dir))).To(Succeed())
		}
	})
	return s
}

// strictRun asserts that every requirement passes, in the order that the seed gives.
func strictRun(s *session, seed int) (finish func()) {
	s.start("run", "--level=strict", fmt.Sprint("--shuffle=", seed))
	return func() {
		s.finish(0)
		s.Expect(s.outcomes()).To(And(HaveLen(1), HaveKeyWithValue(report.Passed, HaveLen(66))))
	}
}

func keepBusy(t *testing.T) {
	for range *loops {
		// It ends with the test, or by itself when the test's process is gone.
		load := exec.CommandContext(t.Context(), "sh", "-c", `while kill -0 $PPID; do i=0; while [ $i -lt 10000 ]; do i=$((i+1)); done; done`)
		NewWithT(t).Expect(load.Start()).To(Succeed())
		t.Cleanup(func() { _ = load.Wait() })
	}
}

func TestSoakWithEveryCoreBusy(t *testing.T) {
	keepBusy(t)
	for seed := 1; seed <= *rounds; seed++ {
		t.Run(fmt.Sprint("shuffle ", seed), func(t *testing.T) { strictRun(soakSession(t), seed)() })
	}
}

func TestSoakFourRunsAtOnce(t *testing.T) {
	for seed := 101; seed <= 104; seed++ {
		defer strictRun(soakSession(t), seed)()
	}
}

func TestSoakSweeps(t *testing.T) {
	s := newSession(t)
	root, err := filepath.Abs("../..")
	s.Expect(err).NotTo(HaveOccurred())
	example, workloads := root+"/examples/operator/", root+"/fixtures/workloads/"
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", s.dir+"/manager", example+"cmd").CombinedOutput()
	s.Expect(err).NotTo(HaveOccurred(), string(output))
	s.run(0, "init", "--install", example+"config/rendered.yaml", "--binary", "./manager", "--apply", example+"config/samples/website.yaml")

	keepBusy(t)
	sweeps := []struct {
		name           string
		args, findings []string
	}{
		{"example", []string{s.dir + "/workload.yaml"}, nil},
		{"node-maintenance", []string{workloads + "node-maintenance.yaml"}, nil},
		{"infra-errors", []string{workloads + "infra-errors.yaml"}, nil},
		{"defect", []string{workloads + "node-maintenance.yaml", "--defect=ignores-cordon-errors"}, []string{"no-lie.create.patch-nodes"}},
	}
	for round := 1; round <= *rounds; round++ {
		for _, c := range sweeps {
			t.Run(fmt.Sprint(c.name, " ", round), func(t *testing.T) {
				t.Parallel()
				s := soakSession(t)
				output := s.run(min(len(c.findings), report.ExitFailed), append([]string{"sweep"}, c.args...)...)
				outcomes := s.outcomes()
				s.Expect(outcomes[report.Failed]).To(ConsistOf(c.findings))
				s.Expect(outcomes[report.Skipped]).To(BeEmpty())
				s.Expect(s.report().NotRun).To(BeEmpty())
				t.Logf("%d passed in %.0f s, with %d runs repeated", len(outcomes[report.Passed]), s.report().Seconds, strings.Count(output, "so it is repeated"))
			})
		}
	}
}
