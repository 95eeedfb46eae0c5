package idle

import (
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func onLinux(t *testing.T) *WithT {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has /proc")
	}
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	return g
}

// shell starts a script, which is killed and whose input is closed at the end of the test.
func shell(t *testing.T, script string) *exec.Cmd {
	g, cmd := NewWithT(t), exec.CommandContext(t.Context(), "sh", "-c", script)
	g.Expect(cmd.StdinPipe()).Error().NotTo(HaveOccurred())
	g.Expect(cmd.Start()).To(Succeed())
	t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

func TestATreeHasChildrenAndGrandchildren(t *testing.T) {
	g := onLinux(t)
	pid := shell(t, "sh -c 'cat; exit'; exit").Process.Pid
	g.Eventually(func() []int { return Tree(pid) }).Should(HaveLen(3))
	tree := Tree(pid)
	g.Expect([]int{Parent(tree[0]), Parent(tree[1]), Parent(tree[2])}).To(Equal([]int{os.Getpid(), pid, tree[1]}))
	g.Eventually(func() bool { return Asleep(tree...) }).Should(BeTrue())
}

func TestAProcessThatSpinsOrHasEndedIsNotAsleep(t *testing.T) {
	g := onLinux(t)
	reader, spinner := shell(t, "read line"), shell(t, "while :; do :; done").Process.Pid
	pid := reader.Process.Pid
	g.Eventually(func() bool { return Asleep(pid) }).Should(BeTrue())
	g.Eventually(func() time.Duration { return ProcessorTime(spinner) }).Should(BeNumerically(">", 50*time.Millisecond))
	g.Expect(Asleep(pid, spinner)).To(BeFalse())

	g.Expect(reader.Process.Kill()).To(Succeed())
	g.Expect(reader.Wait()).NotTo(Succeed())
	g.Expect(Asleep(pid)).To(BeFalse())
	g.Expect(State(pid, pid)).To(Equal('Z'))
	g.Expect(Parent(pid)).To(BeZero())
}

func TestCatchUpGivesUpWhileAnotherThreadSpins(t *testing.T) {
	g := onLinux(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4)) // so that the spinner need not make way for the test
	var spinning, stop atomic.Bool
	defer stop.Store(true)
	go func() {
		for !stop.Load() {
			spinning.Store(true)
		}
	}()
	g.Eventually(spinning.Load).Should(BeTrue())
	// Go preempts the spinner now and then, and its thread may be seen asleep just then.
	g.Eventually(func() bool { return CatchUp(time.Now().Add(5 * time.Millisecond)) }).Should(BeFalse())
	stop.Store(true)
	g.Expect(CatchUp(time.Now().Add(time.Minute))).To(BeTrue())
}
