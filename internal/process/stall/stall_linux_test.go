package stall

import (
	"os/exec"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

// sleeper starts a shell whose child sleeps, and returns a Meter that has found both.
func sleeper(t *testing.T) (m *Meter, child int) {
	g, shell := NewWithT(t), exec.Command("sh", "-c", "sleep 600; true")
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	g.Expect(shell.Start()).To(Succeed())
	t.Cleanup(func() { _ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL); _ = shell.Wait() })
	m = &Meter{processes: map[int]map[int]thread{}}
	g.Eventually(func() int { m.sample([]int{shell.Process.Pid}); return len(m.processes) }, time.Minute).Should(Equal(2))
	delete(m.processes, shell.Process.Pid)
	for child = range m.processes {
		g.Eventually(m.lostBy, time.Minute).WithArguments(child, interval).Should(BeZero())
	}
	return m, child
}

func TestAProcessThatIsStoppedLosesTimeAndOneThatSleepsDoesNot(t *testing.T) {
	g := NewWithT(t)
	m, child := sleeper(t)
	g.Expect(syscall.Kill(child, syscall.SIGSTOP)).To(Succeed())
	g.Eventually(m.lostBy, time.Minute).WithArguments(child, interval).Should(Equal(interval))
	g.Expect(syscall.Kill(child, syscall.SIGCONT)).To(Succeed())
	g.Eventually(m.lostBy, time.Minute).WithArguments(child, interval).Should(BeZero())
}

func TestAProcessThatWaitsForAProcessorLosesTime(t *testing.T) {
	g, pid := NewWithT(t), 0
	for range 4 {
		loop := exec.CommandContext(t.Context(), "sh", "-c", "while kill -0 $PPID; do :; done")
		g.Expect(loop.Start()).To(Succeed())
		t.Cleanup(func() { _ = loop.Wait() })
		pid = loop.Process.Pid
		var one unix.CPUSet
		g.Expect(unix.SchedGetaffinity(0, &one)).To(Succeed())
		for cpu := 1023; one.Count() > 1; cpu-- {
			one.Clear(cpu)
		}
		g.Expect(unix.SchedSetaffinity(pid, &one)).To(Succeed())
	}
	m := &Meter{processes: map[int]map[int]thread{}}
	g.Eventually(m.lostBy, time.Minute, interval).WithArguments(pid, interval).Should(BeNumerically(">", interval/2))
}

func TestASampleThatComesLateIsAStall(t *testing.T) {
	m := &Meter{sampled: time.Now().Add(-time.Hour)}
	m.sample(nil)
	NewWithT(t).Expect(m.stalls).To(ConsistOf(HaveField("From", BeTemporally("~", time.Now().Add(-time.Hour), time.Minute))))
}
