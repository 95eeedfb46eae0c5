package timeshift

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/process/idle"
)

// TestMain lets the test binary be a program that has a timer of an hour, and answers each line with what its clocks show.
func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "teller" {
		m.Run()
		return
	}
	begun, timer := time.Now(), time.After(time.Hour)
	go func() { <-timer; os.Exit(0) }()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println(int64(time.Now().Round(0).Sub(begun).Round(time.Hour)), int64(time.Since(begun).Round(time.Hour)))
	}
}

func onLinux(t *testing.T) *WithT {
	if runtime.GOOS != "linux" {
		t.Skip("a clock can be moved only on Linux")
	}
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	return g
}

// child is a process that is killed at the end of its test.
type child struct {
	*WithT
	pid int
	in  io.Writer
	out io.Reader
}

func start(t *testing.T, args ...string) child {
	g, cmd := onLinux(t), exec.CommandContext(t.Context(), args[0], args[1:]...)
	in, err := cmd.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	out, err := cmd.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cmd.Start()).To(Succeed())
	t.Cleanup(func() { _ = cmd.Wait() })
	return child{g, cmd.Process.Pid, in, out}
}

// offsets asks a teller how far its clocks have moved, to the hour.
func (c child) offsets() (o Offsets) {
	c.Expect(fmt.Fprintln(c.in)).Error().NotTo(HaveOccurred())
	c.Expect(fmt.Fscanln(c.out, &o.Wall, &o.Monotonic)).Error().NotTo(HaveOccurred())
	return o
}

func attachedTeller(t *testing.T) (child, *Process) {
	c := start(t, os.Args[0], "teller")
	c.Expect(c.offsets()).To(BeZero())
	p, err := Attach(c.pid)
	c.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(p.Close)
	return c, p
}

func TestTheCheckPasses(t *testing.T) { onLinux(t).Expect(Check(t.Context())).To(Succeed()) }

func TestOnlyAGoProgramCanBeAttachedTo(t *testing.T) {
	c := start(t, "sleep", "1000")
	c.Eventually(func() bool { return idle.Asleep(c.pid) }).Should(BeTrue())
	c.Expect(Attach(c.pid)).Error().To(MatchError(ErrNotGo))
}

func TestTheWallClockMovesWithoutTheTimers(t *testing.T) {
	c, p := attachedTeller(t)
	c.Expect(c.offsets()).To(BeZero())
	c.Expect(p.Set(Offsets{Wall: 5 * time.Hour})).To(Succeed())
	p.Wake()
	c.Expect(c.offsets()).To(Equal(Offsets{Wall: 5 * time.Hour}))

	again, err := Attach(c.pid)
	c.Expect(err).NotTo(HaveOccurred())
	again.Close()
	c.Expect(c.offsets()).To(Equal(Offsets{Wall: 5 * time.Hour}), "neither Attach nor Close sets a clock back")
}

func TestTheNextTimerComesCloserAndFires(t *testing.T) {
	c, p := attachedTeller(t)
	c.Eventually(p.NextTimer).Should(BeNumerically("~", 55*time.Minute, 5*time.Minute))
	skip := func(d time.Duration) {
		c.Expect(p.Set(Offsets{d, d})).To(Succeed())
		p.Wake()
	}
	c.Eventually(func() time.Duration { skip(40 * time.Minute); return p.NextTimer() }).Should(BeNumerically("~", 15*time.Minute, 5*time.Minute))
	c.Expect(p.Attached()).To(BeTrue())
	skip(time.Hour)
	c.Eventually(func() bool { p.Wake(); return p.Attached() }).Should(BeFalse(), "its timer ends it")
}

func TestAShellInFrontOfAProgramWaitsForItsChild(t *testing.T) {
	c := start(t, "sh", "-c", "cat; exit") // cat ends when its input is closed
	c.Eventually(func() bool { return WaitsForChild(c.pid) }).Should(BeTrue())
	tree := idle.Tree(c.pid)
	c.Expect(tree).To(HaveLen(2))
	c.Eventually(func() bool { return idle.Asleep(tree...) }).Should(BeTrue())
	c.Expect(WaitsForChild(tree[1])).To(BeFalse())
}
