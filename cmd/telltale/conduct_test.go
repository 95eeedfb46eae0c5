package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/report"
)

// conductVariable turns the test binary into a subject.
const conductVariable = "TELLTALE_TEST_CONDUCT"

// misbehave is a node maintenance controller that puts a finalizer on its first object, the canary, and then does no
// work: at the second object it crashes or hangs.
func misbehave(conduct string) {
	ctx := context.Background()
	config, _ := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	objects := dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Group: "nodemaintenance.medik8s.io", Version: "v1beta1", Resource: "nodemaintenances"})
	watcher, err := objects.Watch(ctx, metav1.ListOptions{})
	if err != nil {
		panic(err)
	}
	seen := 0
	for event := range watcher.ResultChan() {
		if event.Type != watch.Added {
			continue
		}
		seen++
		if seen > 1 && conduct == "crash" {
			panic("nil map")
		} else if seen > 1 {
			time.Sleep(time.Hour)
		}
		_, _ = objects.Patch(ctx, event.Object.(metav1.Object).GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":["test/canary"]}}`), metav1.PatchOptions{})
	}
	os.Exit(1)
}

func TestASubjectThatNeverBecomesReadyIsOneError(t *testing.T) {
	for want, c := range map[string]struct{ suite, script string }{
		"before it was ready, the subject exited with status 3; its output ends:": {"node-maintenance", "echo bad config; exit 3"},
		"flooded its output (more than 32 MiB)":                                   {"infra-errors", "exec yes"},
		"leaving 1 forked process(es) behind":                                     {"node-maintenance", "sleep 600 &"},
		"hangs or does nothing":                                                   {"node-maintenance", "trap '' TERM; sleep 600"},
		"kube-apiserver exited with status 9":                                     {"watch-cache", "exit 9"},
		"kube-apiserver hangs":                                                    {"watch-cache", "sleep 600"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newSession(t)
			file := s.subject(c.suite, "command: ["+s.write("subject", "#!/bin/sh\n"+c.script)+"]")
			s.Expect(strings.Count(s.run(3, "run", "--subject", file, "--procs=2"), want)).To(Equal(1), "%s", s.output.Contents())
			s.Expect(s.outcomes()).To(And(HaveLen(1), HaveKey(report.Error)))
		})
	}
}

func TestAProgramThatCannotBeRunIsOneError(t *testing.T) {
	s := newSession(t)
	s.Expect(s.run(3, "run", "--subject=medik8s", "--binary=./gone")).To(ContainSubstring("gone: file does not exist"))
	s.Expect(s.run(3, "run", "--assets", s.dir)).To(ContainSubstring("etcd in the assets folder"))
	s.Expect(os.WriteFile(s.dir+"/plain", nil, 0o644)).To(Succeed())
	s.Expect(strings.Count(s.run(3, "run", "--subject=kubernetes", "--binary=./plain"), "plain is not executable")).To(Equal(1))
	s.Expect(s.outcomes()).To(Equal(map[report.Outcome][]string{report.Error: s.outcomes()[report.Error]}))
}

func TestAStockAPIServerThatExitsAtOnceEndsTheWholeRun(t *testing.T) {
	s := newSession(t)
	s.Expect(os.Symlink(testbed.Stock(t, binaries.Etcd), s.dir+"/etcd")).To(Succeed())
	s.write("kube-apiserver", "#!/bin/sh\necho no such flag; exit 9")
	s.Expect(strings.Count(s.run(3, "run", "--assets=.", "--level=strict", "--procs=3"), "exited with status 9")).To(Equal(1), "%s", s.output.Contents())
	s.Expect(s.outcomes()[report.Error]).To(ContainElements("concurrent-rejections", "admission", "bad-password"))
}

func misbehaving(s *session, conduct string) string {
	return s.subject("node-maintenance", fmt.Sprintf("command: [%q]\nenv: {%s: %s}\nexpectedFailures: {node-maintenance/missing-node-fails: x}", os.Args[0], conductVariable, conduct))
}

func TestASubjectThatCrashesMidwayHasFailedEvenWhereFailureIsExpected(t *testing.T) {
	s := newSession(t)
	s.run(1, "run", "--subject", misbehaving(s, "crash"), "--focus=missing-node-*", "--procs=1")
	s.Expect(s.report().Results).To(And(HaveLen(3), HaveEach(And(HaveField("Outcome", report.Failed), HaveField("Crashed", true),
		HaveField("Message", And(HavePrefix("the subject crashed midway: it exited with status 2"), ContainSubstring("panic: nil map")))))))
}

func TestASubjectThatHangsMidwayEndsTheRun(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.Expect(s.run(3, "run", "--subject", misbehaving(s, "hang"), "--procs=1", "--timeout-factor=0.1")).To(ContainSubstring("the subject hangs: it was ready"))
	s.Expect(s.outcomes()).To(And(HaveKeyWithValue(report.Failed, HaveLen(1)), Not(HaveKey(report.Passed))))
}

func TestASubjectThatIgnoresSIGTERMAndForksIsKilledAndNoted(t *testing.T) {
	s := newSession(t)
	file := s.subject("node-maintenance", `command: [sh, -c, 'trap "" TERM; "$0" reference node-maintenance & sleep 600', "${BINARY}"]`)
	s.run(0, "run", "--subject", file, "--binary", command, "--focus=missing-node-fails")
	s.Expect(s.report().Results[0].Notes).To(ConsistOf(ContainSubstring("ignored SIGTERM"), ContainSubstring("forked processes")))
}

func TestAFixedPortIsCheckedAndAChosenOneReplaced(t *testing.T) {
	s := newSession(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = listener.Close() }()
	port := listener.Addr().(*net.TCPAddr).Port
	file := s.subject("node-maintenance", fmt.Sprintf("command: [sleep, 600]\nfixedPorts: [%d]", port))
	s.Expect(s.run(3, "run", "--subject", file)).To(ContainSubstring("fixed port %d is not free", port))
}
