package main

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/report"
)

// midSweep starts a sweep of five trials, and returns when three are running in its one worker.
func midSweep(t *testing.T) (s *session, args []string) {
	t.Parallel()
	s = newSession(t)
	workload, err := filepath.Abs("../../fixtures/workloads/infra-errors.yaml")
	s.Expect(err).NotTo(HaveOccurred())
	args = []string{"sweep", workload, "--procs=3", "--timeout-factor=0.5"}
	for _, resource := range []string{"networks", "routers", "subnets", "security-groups", "security-group-rules"} {
		args = append(args, "--focus=create.network-post-"+resource+".refused")
	}
	s.start(args...)
	s.Eventually(s.output, 3*testbed.Patience).Should(gbytes.Say("the plan: "))
	s.Eventually(func() []testbed.Process {
		return slices.DeleteFunc(testbed.Under(t, s.tmp), func(p testbed.Process) bool { return !slices.Contains(p.Args, "reference") })
	}, testbed.Patience).Should(HaveLen(3))
	return s, args
}

func TestASweepRepeatsOnlyTheTrialWhosePlaneIsKilled(t *testing.T) {
	s, _ := midSweep(t)
	processes := testbed.Under(t, s.tmp)
	victim := processes[slices.IndexFunc(processes, func(p testbed.Process) bool { return p.Program == binaries.APIServer })]
	s.Expect(syscall.Kill(victim.PID, syscall.SIGKILL)).To(Succeed())
	s.Expect(strings.Count(s.finish(report.ExitOK), "the plane died: kube-apiserver was killed by signal 9")).To(Equal(1))
	s.Expect(s.outcomes()).To(And(HaveLen(1), HaveKeyWithValue(report.Passed, HaveLen(6))))
}

func TestASweepGoesOnAfterItsWorkerHasCrashedAndIsResumed(t *testing.T) {
	s, args := midSweep(t)
	s.send(syscall.SIGQUIT, isWorker)
	s.Expect(s.finish(report.ExitError)).To(ContainSubstring("a worker ended early"))
	s.Expect(s.report().Errors).To(HaveLen(1))
	s.Expect(s.outcomes()).To(And(HaveKeyWithValue(report.Error, HaveLen(3)), HaveKeyWithValue(report.Passed, HaveLen(3))))
	s.run(report.ExitOK, append(args, "--resume")...)
	s.Expect(s.outcomes()).To(And(HaveLen(1), HaveKeyWithValue(report.Passed, HaveLen(6))))
}

// stopEtcd sends SIGSTOP to each etcd of the run.
func (s *session) stopEtcd() {
	s.send(syscall.SIGSTOP, func(p testbed.Process) bool { return p.Program == binaries.Etcd })
}

func TestAPlaneThatHangsIsReplaced(t *testing.T) {
	s, _ := midSweep(t)
	s.stopEtcd()
	s.Expect(s.finish(report.ExitOK)).To(ContainSubstring("the plane hangs: etcd has not answered for 15s, so it is repeated"))
	s.Expect(s.outcomes()).To(And(HaveLen(1), HaveKeyWithValue(report.Passed, HaveLen(6))))
}

func TestAPlaneThatHangsAtTheEndOfTheBudgetIsNoPassAndAScenarioErasesNoSweep(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	workload, err := filepath.Abs("../../fixtures/workloads/node-maintenance.yaml")
	s.Expect(err).NotTo(HaveOccurred())
	args := []string{"sweep", workload, "--procs=1", "--timeout-factor=0.5", "--defect=ignores-cordon-errors"}
	s.run(report.ExitFailed, append(args, "--focus=create.patch-nodes.failing")...)
	s.write("pinned.yaml", s.run(report.ExitOK, "pin", "telltale-out", "no-lie.create.patch-nodes"))
	s.Expect(s.run(report.ExitOK, "run", "--scenario=pinned.yaml", "--timeout-factor=0.5")).To(ContainSubstring("report: telltale-out/run/report.html"))
	s.run(report.ExitFailed, "judge", "telltale-out")
	s.Expect(s.outcomes()).To(HaveKeyWithValue(report.Failed, ConsistOf("no-lie.create.patch-nodes")))

	s.start(append(args, "--resume", "--budget=15s", "--focus=create.create-leases.refused", "--focus=create.*.lost-reply")...)
	s.Eventually(testbed.Under, testbed.Patience).WithArguments(t, s.tmp).Should(ContainElement(HaveField("Args", ContainElement("reference"))))
	s.stopEtcd()
	s.Expect(s.finish(report.ExitError)).To(ContainSubstring("the plane hangs: etcd has not answered"))
}
