package nodemaintenance

import (
	"fmt"
	"slices"
	"time"

	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/nodes"
)

// decorate gives a node a label, an annotation and a taint that are none of the subject's business.
func decorate(key string) func(*corev1.Node) {
	return func(n *corev1.Node) {
		metav1.SetMetaDataLabel(&n.ObjectMeta, key, "kept")
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, key, "kept")
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Value: "kept", Effect: corev1.TaintEffectNoSchedule})
	}
}

func keepAllOf(before *corev1.Node) types.GomegaMatcher {
	return match.That("the node keeps the labels, annotations and taints of others", func(now *corev1.Node) (bool, string) {
		var lost []string
		for key, value := range before.Labels {
			if got, has := now.Labels[key]; !has || got != value {
				lost = append(lost, "label "+key)
			}
		}
		for key := range before.Annotations {
			if !metav1.HasAnnotation(now.ObjectMeta, key) {
				lost = append(lost, "annotation "+key)
			}
		}
		for _, t := range before.Spec.Taints {
			if !nodes.IsConditionTaint(t) && !slices.Contains(now.Spec.Taints, t) {
				lost = append(lost, "taint "+t.Key)
			}
		}
		slices.Sort(lost)
		return len(lost) == 0, fmt.Sprint("it lost ", match.List(lost, "nothing", func(s string) string { return s }))
	})
}

var restoresNode = conformance.Requirement{
	Name: "restores-node", Level: conformance.Core,
	Sentence: "deleting a maintenance removes its cordon, taints, label and lease, and nothing else",
	Why:      "What is left behind keeps the node out of service, and what is taken too much belongs to somebody else.",
	Run: inScene(func(s scene) {
		n, other := s.worker(), s.standIn()
		n.edit("the node has a label, an annotation and a taint of somebody else's", decorate("telltale.dev/before"))
		foreign := n.live()
		m := s.maintain(n)
		n.await(beInMaintenance())
		s.Eventually(n.holder).Should(beHolder(ownHolder))
		s.maintain(other)
		n.edit("it gets another of each during the maintenance", decorate("telltale.dev/during"))
		decorate("telltale.dev/during")(foreign)

		m.end()
		n.await(beRestored())
		s.Eventually(n.holder).Should(beHolder(noLease))
		s.Expect(n.live()).To(keepAllOf(foreign))
		other.await(haveMarks("another node stays in its own maintenance", true, allMarks...))
		s.Expect(other.liveHolder()).To(beHolder(ownHolder))
	}),
}

var survivesRestart = conformance.Requirement{
	Name: "survives-restart", Level: conformance.Core, Needs: []plane.Capability{conformance.OwnProcess}, Stalls: true, Cost: time.Second,
	Sentence: "a controller that is killed and restarted still finishes a drain, and still cleans up",
	Why:      "A controller may well be running on the very node that it drains.",
	Run: inScene(func(s scene) {
		n := s.worker()
		guarded := n.runGuardedPod()
		m := s.begin(n)
		n.await(haveMarks("the node is cordoned", true, cordon))

		s.Subject.Kill()
		guarded.release()
		s.Subject.Start()
		m.awaitPhase(succeeded)
		guarded.expect(gone, "the pod is gone when the maintenance succeeds")
		n.await(beInMaintenance())

		s.Subject.Kill()
		m.delete()
		s.Subject.Start()
		m.awaitGone()
		n.await(beRestored())
		s.Eventually(n.holder).Should(beHolder(noLease))
	}),
}

var noRecordonAfterDelete = conformance.Requirement{
	Name: "no-recordon-after-delete", Level: conformance.Strict, Cost: 2 * time.Second,
	Sentence: "a deleted maintenance that another finalizer holds never cordons its node again",
	Why:      "Nothing would be left to undo that cordon.",
	Run: inScene(func(s scene) {
		const hold = "telltale.dev/hold"
		n := s.worker()
		m := s.maintain(n, hold)
		n.await(haveMarks("the node is cordoned", true, cordon))
		since := len(n.versions())
		afterUncordon := func() []*corev1.Node {
			versions := n.versions()[since:]
			if i := slices.IndexFunc(versions, func(v *corev1.Node) bool { return !cordon.on(v) }); i >= 0 {
				return versions[i:]
			}
			return nil
		}

		m.delete()
		s.Eventually(afterUncordon).Should(match.That("the node is uncordoned", func(versions []*corev1.Node) (bool, string) {
			return len(versions) > 0, "it is still cordoned"
		}))
		m.touch()
		s.settle()
		s.Consistently(afterUncordon).Should(match.That("the node stays uncordoned", func(versions []*corev1.Node) (bool, string) {
			return !slices.ContainsFunc(versions, cordon.on), "it was cordoned again; the maintenance has " + m.state().String()
		}))
		s.Must(client.IgnoreNotFound(m.patch(`{"metadata":{"finalizers":null}}`)), "removing the finalizer")
	}),
}

var keepsPriorCordon = conformance.Requirement{
	Name: "keeps-prior-cordon", Level: conformance.Strict,
	Sentence: "a cordon that was there before the maintenance stays after it",
	Why:      "Whoever cordoned the node had a reason, which the end of a maintenance does not remove.",
	Run: inScene(func(s scene) {
		n := s.worker()
		n.edit("somebody cordons the node", func(n *corev1.Node) { n.Spec.Unschedulable = true })
		s.maintain(n).end()
		n.await(haveMarks("the taint and label of the maintenance are gone", false, drainTaint, label))
		s.Expect(n.live()).To(haveMarks("the cordon that was there before stays", true, cordon))
	}),
}
