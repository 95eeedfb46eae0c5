package supervise_test

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/process/supervise/sentry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func shell(t *testing.T, script string, limit int) (*supervise.Process, string) {
	t.Helper()
	dir := t.TempDir()
	p, err := supervise.Start(dir, supervise.Command{Args: []string{"sh", "-c", script}, Env: append(os.Environ(), "TMPDIR="+dir), Limit: limit})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Kill() })
	return p, dir
}

func TestReportsHowAProgramEnded(t *testing.T) {
	for script, want := range map[string]string{
		"echo one; echo two >&2; exit 7": "exited with status 7; its output ends:\n    one\n    two",
		"kill -9 $$":                     "was killed by signal 9 (killed); it wrote no output",
		"printf 'no newline'":            "exited with status 0; its output ends:\n    no newline",
	} {
		p, _ := shell(t, script, 0)
		NewWithT(t).Expect(p.ExitSummary()).To(Equal(want))
		NewWithT(t).Expect(p.Exit().Asked).To(BeFalse())
	}
}

func TestAProgramHasItsOwnersVariablesAndNotTheSupervisors(t *testing.T) {
	t.Setenv("GOMAXPROCS", "7")
	p, err := supervise.Start(t.TempDir(), supervise.Command{Args: []string{"sh", "-c", "echo $GOMAXPROCS"}})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	p.Exit()
	NewWithT(t).Expect(p.Output.String()).To(Equal("7\n"))
}

func TestReportsAProgramThatCannotBeRun(t *testing.T) {
	g := NewWithT(t)
	for program, cause := range map[string]string{"/no/such/program": "no such file", "no-such-program": "not found in $PATH"} {
		p, err := supervise.Start(t.TempDir(), supervise.Command{Args: []string{program}})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(p.Exit().String()).To(And(HavePrefix("could not be run"), ContainSubstring(cause)))
	}
}

func TestStopTellsWhetherSIGTERMWasObeyed(t *testing.T) {
	g := NewWithT(t)
	willing, _ := shell(t, "echo up; exec sleep 600", 0)
	g.Eventually(willing.Output.String, testbed.Patience).Should(Equal("up\n"))
	g.Expect(willing.Stop(testbed.Patience)).To(BeTrue())
	g.Expect(willing.Exit()).To(Equal(supervise.Exit{Exit: sentry.Exit{Signal: syscall.SIGTERM, Asked: true}}))

	stubborn, _ := shell(t, "trap '' TERM; echo up; exec sleep 600", 0)
	g.Eventually(stubborn.Output.String, testbed.Patience).Should(Equal("up\n"))
	g.Expect(stubborn.Stop(50 * time.Millisecond)).To(BeFalse())
	g.Expect(stubborn.Exit().Signal).To(Equal(syscall.SIGKILL))
}

func TestASupervisorOutlastsSignalsThatItsProgramStillGets(t *testing.T) {
	g := NewWithT(t)
	p, _ := shell(t, "echo $PPID; exec sleep 600", 0)
	g.Eventually(p.PID, testbed.Patience).ShouldNot(BeZero())
	g.Eventually(p.Output.String, testbed.Patience).Should(HaveSuffix("\n"))
	supervisor, err := strconv.Atoi(strings.TrimSpace(p.Output.String()))
	g.Expect(err).NotTo(HaveOccurred())
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		g.Expect(syscall.Kill(supervisor, signal)).To(Succeed())
	}
	g.Expect(syscall.Kill(p.PID(), syscall.SIGTERM)).To(Succeed())
	g.Expect(p.Exit()).To(Equal(supervise.Exit{Exit: sentry.Exit{Signal: syscall.SIGTERM}}))
}

func TestKillGivesNoWarning(t *testing.T) {
	g := NewWithT(t)
	for range 20 {
		p, _ := shell(t, "echo up; exec sleep 600", 0)
		g.Eventually(p.Output.String, testbed.Patience).Should(Equal("up\n"))
		g.Expect(p.Kill().Signal).To(Equal(syscall.SIGKILL))
	}
}

func TestKillsForksThatLeftTheProcessGroup(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a process adopt orphans")
	}
	g := NewWithT(t)
	p, dir := shell(t, `setsid sh -c 'sleep 600 & echo forked; wait' & wait`, 0)
	g.Eventually(p.Output.String, testbed.Patience).Should(Equal("forked\n"))
	g.Expect(testbed.Under(t, dir)).NotTo(BeEmpty())
	g.Expect(p.Kill().Strays).To(Equal(2))
	g.Expect(testbed.Under(t, dir)).To(BeEmpty())
}

func TestKillsAFlood(t *testing.T) {
	g := NewWithT(t)
	p, _ := shell(t, "exec yes", 4<<20)
	g.Expect(p.Exit().String()).To(Equal("flooded its output (more than 4 MiB) and was killed"))
	g.Expect(p.Exit().Asked).To(BeFalse())
	g.Expect(len(p.Output.String())).To(BeNumerically("<=", 1<<20))
}

func TestEpilogueIsShortAndNeverCutsAWord(t *testing.T) {
	p, _ := shell(t, `seq 1000; i=0; while [ $i -lt 600 ]; do printf 'a-secret-word '; i=$((i+1)); done`, 0)
	<-p.Done()
	epilogue := p.Output.DescribeTail()
	g := NewWithT(t)
	g.Expect(len(epilogue)).To(BeNumerically("<", 5000))
	g.Expect(epilogue).To(HaveSuffix("a-secret-word (a long line, cut)"))
	g.Expect(strings.Count(epilogue, "a-s")).To(Equal(strings.Count(epilogue, "a-secret-word")))
}

func TestAnObituaryHasTheCauseThatALongStackFollows(t *testing.T) {
	p, err := supervise.Start(t.TempDir(), supervise.Command{Args: []string{"sh", "-c", "echo 'panic: write wal: no space left on device'; seq 5000; exit 2"}})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(p.ExitSummary()).To(And(ContainSubstring("it said: panic: write wal: no space left on device"), HaveSuffix("5000")))
}
