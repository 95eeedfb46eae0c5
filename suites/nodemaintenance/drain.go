package nodemaintenance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane/nodes"
)

var drainsPods = conformance.Requirement{
	Name: "drains-pods", Level: conformance.Core, Needs: needsOwnRequests, Cost: time.Second,
	Sentence: "pods are evicted and never deleted, DaemonSet and mirror pods stay, and the counts in status are right",
	Why:      "Only an eviction honours disruption budgets, and a node's own agents are needed until it goes down.",
	Run: inScene(func(s scene) {
		worker, other := s.worker(), s.standIn()
		plain, local, daemon := worker.runPod(), worker.runPod(nodes.WithEmptyDir), worker.runDaemonPod()
		// A real kubelet would delete a mirror pod that it did not make, so that one is on a stand-in.
		elsewhere, mirror := other.runPod(), other.runPod(nodes.AsMirror)

		drainAndCount(s, worker)
		daemon.expect(untouched, "a DaemonSet's pod stays")
		elsewhere.expect(untouched, "a pod on another node stays")
		plain.expect(gone, "a pod with no controller is gone when the maintenance succeeds")
		local.expect(gone, "a pod with an emptyDir is gone when the maintenance succeeds")

		drainAndCount(s, other)
		mirror.expect(untouched, "a mirror pod stays")
		elsewhere.expect(gone, "a pod with no controller is gone when the maintenance succeeds")

		s.Expect(s.requests(s.Audit(), func(e audit.Entry) bool {
			r := audit.RequestOf(e)
			return r.Resource == "pods" && strings.HasPrefix(r.Verb, "delete") && (r.Namespace == s.Namespace() || s.Subject.Own())
		})).To(beNoRequests("no pod is deleted"))
		for _, p := range []*pod{plain, local, elsewhere} {
			eviction := p.eviction(201)
			eviction.User = s.Subject.User
			s.Eventually(s.logged).Should(audit.HaveRequest(eviction))
		}
	}),
}

// drainAndCount maintains a node, and compares the status with the pods that were there, which need not all be ours.
func drainAndCount(s scene, n *node) {
	all, err := n.Pods(s.Ctx)
	s.Must(err, "counting pods")
	total := len(all)
	evictable := len(slices.DeleteFunc(all, func(p corev1.Pod) bool {
		owner := metav1.GetControllerOf(&p)
		return metav1.HasAnnotation(p.ObjectMeta, corev1.MirrorPodAnnotationKey) || owner != nil && owner.Kind == "DaemonSet"
	}))
	const counts = "totalpods %d, evictionPods %d, drainProgress %d, pendingPods %v"
	want := fmt.Sprintf(counts, total, evictable, 100, []string{})
	s.Expect(s.begin(n).awaitPhase(succeeded)).To(match.That(want, func(done *state) (bool, string) {
		got := fmt.Sprintf(counts, done.Status.TotalPods, done.Status.EvictionPods, done.Status.DrainProgress, done.Status.PendingPods)
		return got == want, got
	}))
}

var waitsForTermination = conformance.Requirement{
	Name: "waits-for-termination", Level: conformance.Core, Stalls: true, Cost: 2 * time.Second,
	Sentence: "a maintenance does not succeed while an evicted pod is still there",
	Why:      "Whoever switches the node off on that signal cuts short the pod's shutdown.",
	Run: inScene(func(s scene) {
		n := s.standIn()
		m, p := n.stall()
		m.touch() // A second look at the node must not overlook the pod either.
		s.Consistently(m.states).Should(neverSucceed("while pod " + p.Name + " is terminating"))
		s.Must(s.Events.Sync(s.Ctx), "catching up with Events")
		s.Expect(m.events()).To(events.HaveTimes(reasonSucceed, 0))
		p.expect(terminating, "an evicted pod is left to its kubelet")

		n.resume()
		m.awaitPhase(succeeded)
	}),
}

var progressInRange = conformance.Requirement{
	Name: "progress-in-range", Level: conformance.Strict, Stalls: true,
	Sentence: "drainProgress stays between 0 and 100 when pods arrive during the drain",
	Why:      "Dashboards and scripts take it for a percentage.",
	Run: inScene(func(s scene) {
		n := s.standIn()
		m, _ := n.stall()
		s.Logf("three more pods arrive on node %s", n.Name())
		var last *corev1.Pod
		for range 3 {
			var err error
			last, err = n.AddPod(s.Ctx, s.key("pod"))
			s.Must(err, "adding a pod")
		}
		inRange := neverHave("drainProgress between 0 and 100", func(now *state) bool {
			return now.Status.DrainProgress < 0 || now.Status.DrainProgress > 100
		})
		// The pods stay until the subject has counted them, which it may do only when an attempt to drain runs out of time.
		// A touch would not hasten that, and would make the status write that follows it conflict.
		s.Allow(s.Timing.DrainAttempt(), func() bool { return slices.Contains(m.state().Status.PendingPods, last.Name) })
		s.Expect(m.states()).To(inRange)

		n.resume()
		m.awaitPhase(succeeded)
		s.Expect(m.states()).To(inRange)
	}),
}
