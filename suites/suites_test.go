package suites_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/suites"
)

// The three references at level core, as plain go test and ginkgo run them.
func TestReferences(t *testing.T) {
	// Ginkgo keeps its signal handlers for the life of the process.
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent(),
		goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2"),
		goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal.RegisterForProgressSignal.func1"))
	command, err := testbed.BuildCommand(t.TempDir())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())

	suites.Describe(suites.Options{Subject: "reference-watch-cache", Offline: true})
	suites.Describe(suites.Options{Subject: "reference-node-maintenance", Binary: command, Offline: true})
	suites.Describe(suites.Options{Subject: "reference-infra-errors", Binary: command, Offline: true})
	ginkgo.RunSpecs(t, "references")
}

// TestWrongSubject is the child of the tests below, which expect it to fail or kill it.
func TestWrongSubject(t *testing.T) {
	subject := os.Getenv("TELLTALE_TEST_SUBJECT")
	if subject == "" {
		t.Skip("runs only as the child of another test")
	}
	o := suites.Options{Subject: subject, Focus: []string{os.Getenv("TELLTALE_TEST_FOCUS")}, Offline: true}
	if workload := os.Getenv("TELLTALE_TEST_WORKLOAD"); workload != "" {
		o.Subject, o.Workload = "", workload
	}
	t.Run("testing", func(t *testing.T) { suites.Run(t, o) })
	t.Run("ginkgo", func(t *testing.T) {
		suites.Describe(o)
		ginkgo.RunSpecs(t, "wrong")
	})
}

// wrongSubject returns the command that runs TestWrongSubject on one requirement, with a subject file of these keys.
func wrongSubject(t *testing.T, keys, focus string) *exec.Cmd {
	testbed.Stock(t, binaries.Etcd)
	testbed.Stock(t, binaries.APIServer)
	subject := filepath.Join(t.TempDir(), "subject.yaml")
	NewWithT(t).Expect(os.WriteFile(subject, []byte("{apiVersion: telltale/v1, kind: Subject, "+keys+"}"), 0o600)).To(Succeed())
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestWrongSubject$")
	child.Env = append(os.Environ(), "TELLTALE_TEST_SUBJECT="+subject, "TELLTALE_TEST_FOCUS="+focus)
	return child
}

func TestNoSubjectOutlivesAKilledTest(t *testing.T) {
	g, tmp := NewWithT(t), t.TempDir()
	child := wrongSubject(t, "suite: node-maintenance, command: [sleep, 600]", "missing-node-fails")
	child.Env = append(child.Env, "TMPDIR="+tmp)
	g.Expect(child.Start()).To(Succeed())
	g.Eventually(testbed.Under, testbed.Patience).WithArguments(t, tmp).Should(ContainElement(HaveField("Program", "sleep")))
	g.Expect(child.Process.Kill()).To(Succeed())
	g.Expect(child.Wait()).To(MatchError("signal: killed"))
	testbed.ExpectNoProcesses(t, tmp)
}

func TestAFailedRequirementFailsTheTest(t *testing.T) {
	g := NewWithT(t)
	child := wrongSubject(t, "suite: watch-cache", "reason-annotated")
	output, err := child.CombinedOutput()
	g.Expect(err).To(HaveOccurred())
	g.Expect(string(output)).To(And(ContainSubstring("--- FAIL: TestWrongSubject/testing/reason-annotated"),
		ContainSubstring("--- FAIL: TestWrongSubject/ginkgo"), ContainSubstring("want  audit annotation openshift.io/watch-reject-reason")))
}

func TestASweepThatGoesWrongFailsTheTest(t *testing.T) {
	g := NewWithT(t)
	child := wrongSubject(t, "suite: watch-cache", "clean")
	child.Env = append(child.Env, "TELLTALE_TEST_WORKLOAD=../fixtures/workloads/node-maintenance.yaml")
	output, err := child.CombinedOutput()
	g.Expect(err).To(HaveOccurred())
	g.Expect(string(output)).To(And(ContainSubstring("--- FAIL: TestWrongSubject/testing/clean"),
		ContainSubstring("--- FAIL: TestWrongSubject/ginkgo"), ContainSubstring("a reference needs the path of the telltale command")))
}

func ExampleDescribe() {
	// At the top level of a Ginkgo suite: var _ = ...
	_ = suites.Describe(suites.Options{Subject: "testdata/subject.yaml", Strict: true})
}
