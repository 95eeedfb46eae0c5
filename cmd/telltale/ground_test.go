package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/telltale/telltale/internal/binaries"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/testbed"
)

// midway starts a run, and returns once it has a result and more to do.
func midway(t *testing.T, args ...string) *session {
	s := newSession(t)
	s.start(append([]string{"run", "--procs=1", "--level=strict"}, args...)...)
	s.Eventually(s.output, testbed.Patience).Should(gbytes.Say("PASS "))
	return s
}

func (s *session) kill(program string) {
	processes := testbed.Under(s.t, s.tmp)
	i := slices.IndexFunc(processes, func(p testbed.Process) bool { return p.Program == program })
	s.Expect(i).NotTo(Equal(-1), "%s among %v", program, processes)
	s.Expect(syscall.Kill(processes[i].PID, syscall.SIGKILL)).To(Succeed())
}

func TestAnInterruptedRunWritesItsPartialReport(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		s := midway(t, "--suite=node-maintenance")
		s.Expect(s.process.Process.Signal(signal)).To(Succeed())
		s.finish(130)
		s.Expect(s.report().Verdict).To(Equal(report.VerdictError))
		s.Expect(s.outcomes()).To(And(HaveLen(2), HaveKey(report.Passed), HaveKey(report.Error)))
	}
}

func TestNothingOutlivesAKilledRun(t *testing.T) {
	s := midway(t, "--suite=node-maintenance")
	s.Expect(s.process.Process.Kill()).To(Succeed())
	testbed.ExpectNoProcesses(t, s.tmp)
	s.Expect(s.process.Wait()).NotTo(Succeed())
	s.run(0, "doctor") // which makes a temporary folder as a run does, and so removes the abandoned ones
}

func TestAPlaneThatIsKilledMidwayIsAnError(t *testing.T) {
	for _, c := range []struct{ program, subject string }{
		{binaries.Etcd, "reference-infra-errors"}, {binaries.APIServer, "reference-node-maintenance"}, {binaries.APIServer, "kubernetes"},
	} {
		t.Run(c.program+" under "+c.subject, func(t *testing.T) {
			s := midway(t, "--subject", c.subject)
			s.kill(c.program)
			s.Expect(s.finish(3)).To(ContainSubstring("the plane died: " + c.program + " was killed by signal 9"))
			s.Expect(s.outcomes()).NotTo(HaveKey(report.Failed))
			results := s.report().Results
			s.Expect(results[len(results)-1].Outcome).To(Equal(report.Error))
		})
	}
}

func TestAnOutputFolderThatCannotBeWrittenIsAnError(t *testing.T) {
	s := newSession(t)
	s.Expect(s.run(3, "run", "--out", s.write("file", "")+"/out")).To(ContainSubstring("not a directory"))

	out := filepath.Join(s.dir, "small")
	s.Expect(os.Mkdir(out, 0o755)).To(Succeed())
	if exec.Command("unshare", "-rm", "true").Run() != nil {
		t.Skip("a full and a read-only folder need a mount namespace")
	}
	for options, cause := range map[string]string{"size=8k": "no space left on device", "ro": "read-only file system"} {
		run := exec.Command("unshare", "-rm", "sh", "-c", `mount -t tmpfs -o "$1" tmpfs "$2" && exec "$0" run --out "$2" --focus missing-node-fails`, command, options, out)
		output, _ := run.CombinedOutput()
		s.Expect(run.ProcessState.ExitCode()).To(Equal(3), "%s", output)
		s.Expect(string(output)).To(ContainSubstring(cause))
	}
}
