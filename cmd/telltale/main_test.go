package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/report"
)

// command is the built telltale. These tests use it as a user does, from outside the checkout.
var command string

func TestMain(m *testing.M) {
	if conduct := os.Getenv(conductVariable); conduct == labelsConfigMaps {
		labelConfigMaps()
	} else if conduct != "" {
		misbehave(conduct)
	}
	dir, err := os.MkdirTemp("", "telltale-test-")
	if err == nil {
		command, err = testbed.BuildCommand(dir)
	}
	status := 1
	if err != nil {
		fmt.Println("building the command:", err)
	} else {
		_ = os.Setenv("TELLTALE_OFFLINE", "1")
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// session is a working folder and a TMPDIR for runs of the command.
type session struct {
	*WithT
	t        *testing.T
	dir, tmp string
	env      []string
	// prefix is a program, such as nohup, that starts the command.
	prefix  []string
	process *exec.Cmd
	output  *gbytes.Buffer
}

func newSession(t *testing.T) *session {
	testbed.Stock(t, binaries.Etcd)
	testbed.Stock(t, binaries.APIServer)
	return &session{WithT: NewWithT(t), t: t, dir: t.TempDir(), tmp: t.TempDir()}
}

func (s *session) write(name, content string) string {
	s.Expect(os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o755)).To(Succeed())
	return "./" + name
}

// subject writes a subject file of the suite, with more keys.
func (s *session) subject(suite, more string) string {
	return s.write("subject.yaml", "apiVersion: telltale/v1\nkind: Subject\nsuite: "+suite+"\n"+more+"\n")
}

func (s *session) start(args ...string) {
	s.output = gbytes.NewBuffer()
	args = slices.Concat(s.prefix, []string{command}, args)
	s.process = exec.CommandContext(s.t.Context(), args[0], args[1:]...)
	s.process.Dir, s.process.Stdout, s.process.Stderr = s.dir, s.output, s.output
	s.process.Env = append(append(os.Environ(), "TMPDIR="+s.tmp, "GITHUB_ACTIONS="), s.env...)
	s.Expect(s.process.Start()).To(Succeed())
}

// finish waits for the command, and asserts its exit status and that it left nothing behind.
func (s *session) finish(status int) string {
	s.t.Helper()
	_ = s.process.Wait()
	output := string(s.output.Contents())
	s.Expect(s.process.ProcessState.ExitCode()).To(Equal(status), output)
	testbed.ExpectNoProcesses(s.t, s.tmp)
	testbed.ExpectNoFiles(s.t, s.tmp)
	return output
}

func (s *session) run(status int, args ...string) string {
	s.t.Helper()
	s.start(args...)
	return s.finish(status)
}

// report reads the last run's report, and asserts that the exit status and the other formats agree with it.
func (s *session) report() *report.Report {
	s.t.Helper()
	out := filepath.Join(s.dir, "telltale-out")
	r, err := report.Read(out)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(r.ExitStatus).To(Equal(s.process.ProcessState.ExitCode()))
	junit, err := os.ReadFile(filepath.Join(out, "junit.xml"))
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(bytes.Contains(junit, []byte("<failure")) || bytes.Contains(junit, []byte("<error"))).To(Equal(r.ExitStatus != 0))
	s.Expect(os.ReadFile(filepath.Join(out, "report.html"))).To(ContainSubstring(string(r.Verdict)))
	return r
}

// outcomes returns the names of the last run's requirements by outcome.
func (s *session) outcomes() map[report.Outcome][]string {
	s.t.Helper()
	names := map[report.Outcome][]string{}
	for _, result := range s.report().Results {
		_, name, _ := strings.Cut(result.ID, "/")
		names[result.Outcome] = append(names[result.Outcome], name)
	}
	return names
}
