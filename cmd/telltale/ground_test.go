package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/supervise/sentry"
	"github.com/telltale/telltale/internal/report"
)

// midway starts a run, and returns once it has a result and more to do.
func midway(t *testing.T, args ...string) *session {
	s := newSession(t)
	s.start(append([]string{"run", "--procs=1", "--level=strict"}, args...)...)
	s.Eventually(s.output, testbed.Patience).Should(gbytes.Say("PASS "))
	return s
}

// send signals the run's processes that are wanted, of which there must be one at least.
func (s *session) send(signal syscall.Signal, wanted func(testbed.Process) bool) {
	processes := testbed.Under(s.t, s.tmp)
	s.Expect(processes).To(ContainElement(Satisfy(wanted)))
	for _, p := range processes {
		if wanted(p) {
			_ = syscall.Kill(p.PID, signal) // it may have ended with an earlier one
		}
	}
}

func (s *session) isParent(p testbed.Process) bool { return p.PID == s.process.Process.Pid }

func isWorker(p testbed.Process) bool { return slices.Equal(p.Args, []string{engine.WorkerCommand}) }

func TestAnInterruptedRunWritesItsPartialReport(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		s := midway(t, "--suite=node-maintenance")
		s.Expect(s.process.Process.Signal(signal)).To(Succeed())
		s.finish(130)
		s.Expect(s.report().Verdict).To(Equal(report.VerdictError))
		s.Expect(s.outcomes()).To(And(HaveLen(2), HaveKey(report.Passed), HaveKey(report.Error)))
	}
}

// Go's runtime takes SIGQUIT as it does a panic that nothing recovers: it prints stacks, and runs no clean-up.
func TestNothingOutlivesARunThatDies(t *testing.T) {
	for name, end := range map[string]func(*session){
		"killed":  func(s *session) { s.send(syscall.SIGKILL, s.isParent) },
		"crashed": func(s *session) { s.send(syscall.SIGQUIT, s.isParent) },
		"killed with its workers and supervisors": func(s *session) {
			s.send(syscall.SIGKILL, func(p testbed.Process) bool {
				return s.isParent(p) || isWorker(p) || p.Program == sentry.LinkFile
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.start("run", "--subject", s.subject("node-maintenance", "command: [sleep, 600]"), "--procs=1", "--timeout-factor=10")
			s.Eventually(testbed.Under, testbed.Patience).WithArguments(t, s.tmp).Should(ContainElement(HaveField("Program", "sleep")))
			end(s)
			testbed.ExpectNoProcesses(t, s.tmp)
			s.Expect(s.process.Wait()).NotTo(Succeed())
			s.run(0, "doctor") // which makes a temporary folder as a run does, and so removes the abandoned ones
		})
	}
}

// Each package that is initialised first costs every supervisor time and memory.
func TestASupervisorTakesOverBeforeTheRestOfTheProgram(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere it needs os/signal")
	}
	g, link := NewWithT(t), filepath.Join(t.TempDir(), sentry.LinkFile)
	g.Expect(os.Symlink(command, link)).To(Succeed())
	supervisor := exec.CommandContext(t.Context(), link)
	supervisor.Env = []string{"GODEBUG=inittrace=1"}
	trace, err := supervisor.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(trace)).To(And(ContainSubstring("init os @"), Not(ContainSubstring("init net @"))))
}

func TestAWorkerThatCrashesIsAnError(t *testing.T) {
	s := midway(t, "--suite=node-maintenance")
	s.send(syscall.SIGQUIT, isWorker)
	s.Expect(s.finish(3)).To(ContainSubstring("a worker ended early"))
	s.Expect(s.outcomes()).To(And(HaveLen(2), HaveKey(report.Passed), HaveKey(report.Error)))
}

func TestAPlaneThatIsKilledMidwayIsAnError(t *testing.T) {
	for _, c := range []struct{ program, subject string }{
		{binaries.Etcd, "reference-infra-errors"}, {binaries.APIServer, "reference-node-maintenance"}, {binaries.APIServer, "kubernetes"},
	} {
		t.Run(c.program+" under "+c.subject, func(t *testing.T) {
			s := midway(t, "--subject", c.subject)
			s.send(syscall.SIGKILL, func(p testbed.Process) bool { return p.Program == c.program })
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

func TestTwoSignalsAtOnceAreOneInterruption(t *testing.T) {
	s := midway(t, "--suite=node-maintenance")
	for range 5 { // as from GNU timeout, which signals its child and then the child's group
		_ = s.process.Process.Signal(syscall.SIGTERM)
		time.Sleep(2 * time.Millisecond)
	}
	s.finish(report.ExitInterrupted)
	s.Expect(s.report().Interrupted).To(BeTrue())
}

func TestNohupProtectsARun(t *testing.T) {
	s := newSession(t)
	s.prefix = []string{"nohup"}
	s.start("run", "--procs=1", "--focus=missing-node-fails", "--focus=drains-pods")
	s.Eventually(s.output, testbed.Patience).Should(gbytes.Say("PASS "))
	s.Expect(s.process.Process.Signal(syscall.SIGHUP)).To(Succeed())
	s.finish(report.ExitOK)
}

func TestAPlaneThatDiesOfAFullDiskSaysSo(t *testing.T) {
	s := newSession(t)
	if exec.Command("unshare", "-rm", "true").Run() != nil {
		t.Skip("a full disk needs a mount namespace")
	}
	s.prefix = []string{"unshare", "-rm", "sh", "-c", `mount -t tmpfs -o size=20m tmpfs "$TMPDIR" && exec "$0" "$@"`}
	s.Expect(s.run(report.ExitError, "run", "--focus=missing-node-fails")).To(ContainSubstring("no space left"))
}
