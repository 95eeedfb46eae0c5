package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/report"
)

func TestAStandardOutputThatIsClosedOrFullLosesNothing(t *testing.T) {
	for _, closed := range []bool{true, false} {
		s := newSession(t)
		reader, writer, err := os.Pipe()
		s.Expect(err).NotTo(HaveOccurred())
		if closed {
			s.Expect(reader.Close()).To(Succeed())
		} else {
			s.Expect(writer.SetWriteDeadline(time.Now().Add(time.Second))).To(Succeed())
			_, err = writer.Write(make([]byte, 4<<20))
			s.Expect(err).To(MatchError(os.ErrDeadlineExceeded))
		}
		summary := filepath.Join(s.dir, "summary.md")
		s.process = exec.CommandContext(t.Context(), command, "run", "--focus=infra-errors/bad-password")
		s.process.Dir, s.process.Stdout, s.process.Env = s.dir, writer, append(os.Environ(), "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+summary)
		s.Expect([]error{s.process.Start(), writer.Close()}).To(HaveEach(Succeed()))
		s.Eventually(summary, testbed.Patience).Should(BeARegularFile())
		if !closed {
			s.Expect(io.ReadAll(reader)).To(ContainSubstring("PASS infra-errors/bad-password"))
		}
		s.Expect(s.process.Wait()).To(Succeed())
		s.Expect(s.outcomes()).To(Equal(map[report.Outcome][]string{report.Passed: {"bad-password"}}))
	}
}

func TestAnOutputFolderIsForOneCommandAtATime(t *testing.T) {
	s := midway(t, "--suite=node-maintenance")
	second := newSession(t)
	second.dir = s.dir
	for _, args := range [][]string{{"run"}, {"selftest"}, {"judge", "telltale-out"}, {"merge", "other", "--out", "./telltale-out/"}} {
		s.Expect(second.run(2, args...)).To(ContainSubstring("is in use"))
	}
	s.Expect(s.process.Process.Signal(syscall.SIGINT)).To(Succeed())
	s.finish(130)
	for _, result := range s.report().Results {
		if result.Outcome == report.Passed {
			s.Expect(filepath.Join(s.dir, "telltale-out", result.Evidence, "timeline.txt")).To(BeARegularFile())
		}
	}
}
