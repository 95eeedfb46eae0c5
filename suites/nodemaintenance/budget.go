package nodemaintenance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane/nodes"
)

var respectsBudget = conformance.Requirement{
	Name: "respects-disruption-budget", Level: conformance.Core, Needs: needsAudit, Stalls: true, Cost: 2 * time.Second,
	Sentence: "a pod stays while its disruption budget forbids eviction, and the drain ends once the budget allows",
	Why:      "The budget is what keeps a maintenance from taking an application down.",
	Run: inScene(func(s scene) {
		n := s.worker()
		guarded := n.runGuardedPod()
		m := guarded.block(n)
		s.Consistently(m.states).Should(neverSucceed("while pod " + guarded.Name + " cannot be evicted"))
		guarded.expect(untouched, guardedStays)

		guarded.release()
		m.awaitPhase(succeeded)
		guarded.expect(gone, "the pod is gone when the maintenance succeeds")
	}),
}

var evictsOnlyThisNode = conformance.Requirement{
	Name: "evicts-only-this-node", Level: conformance.Strict, Needs: needsAudit, Stalls: true,
	Sentence: "a pod that is recreated on another node under the same name, while its eviction is blocked, is left alone",
	Why:      "A StatefulSet reuses names, so retrying by name disrupts a healthy pod on a node that nobody is maintaining.",
	Run: inScene(func(s scene) {
		n, other := s.worker(), s.bareNode()
		guarded := n.runGuardedPod()
		m := guarded.block(n)

		s.Logf("pod %s is recreated on node %s, where no budget guards it", guarded.Name, other.Name())
		s.Must(s.Client.Delete(s.Ctx, guarded.DeepCopy(), client.GracePeriodSeconds(0)), "deleting the pod")
		successor := s.startPod(func(ctx context.Context) (*corev1.Pod, error) {
			return other.AddPod(ctx, client.ObjectKeyFromObject(guarded), nodes.Unguarded)
		})
		s.Allow(s.Timing.Drain(), func() bool { return m.state().Status.Phase == succeeded || successor.removal() != untouched })
		successor.expect(untouched, "a pod on another node stays, though it has the name of one that was to be evicted")
		s.Expect(m.state()).To(havePhase(succeeded))
	}),
}

var stopsOnDelete = conformance.Requirement{
	Name: "stops-on-delete", Level: conformance.Strict, Needs: needsAudit, Stalls: true, Cost: 6 * time.Second,
	Sentence: "nothing is evicted after the maintenance is deleted",
	Why:      "Deleting the object is the only way to call off a drain.",
	Run: inScene(func(s scene) {
		n := s.worker()
		guarded := n.runGuardedPod()
		m := guarded.block(n)
		m.delete()
		// An eviction that was already on its way is nobody's fault, so the budget stands until the subject could have noticed.
		s.Allow(s.Timing.MidDrain(), func() bool { return m.state().Gone })
		guarded.release()

		const stays = "a pod stays once the maintenance is deleted"
		s.Consistently(guarded.removal).WithTimeout(s.Timing.Retry()).Should(guarded.be(untouched, stays))
		m.awaitGone()
		guarded.expect(untouched, stays)
	}),
}

var blockedDrainExplained = conformance.Requirement{
	Name: "blocked-drain-explained", Level: conformance.Strict, Stalls: true,
	Sentence: "within 10 s, lastError or a Warning names the pod that blocks a drain, and its budget",
	Why:      "A blocked drain waits for a person, who has to know what to look at.",
	Run: inScene(func(s scene) {
		n := s.worker()
		guarded := n.runGuardedPod()
		budget := guarded.budget.Object.Name
		m := s.begin(n)

		explains := func(text string) bool { return strings.Contains(text, guarded.Name) && strings.Contains(text, budget) }
		want := fmt.Sprintf("a lastError or a Warning that names pod %s and budget %s", guarded.Name, budget)
		s.Eventually(s.Events.All).WithTimeout(s.Timing.MidDrain()).Should(match.That(want, func(all events.Events) (bool, string) {
			warnings := slices.DeleteFunc(all, func(e events.Event) bool {
				about := []string{m.object.GetName(), n.Name(), guarded.Name}
				return e.Type != corev1.EventTypeWarning || !slices.Contains(about, e.InvolvedObject.Name)
			})
			now := m.state()
			// A Warning about the pod itself names it already.
			warned := slices.ContainsFunc(warnings, func(e events.Event) bool { return explains(e.InvolvedObject.Name + " " + e.Message) })
			return warned || explains(now.Status.LastError), now.String() + "; " + match.List(warnings, "no Warnings", events.Event.String)
		}))
	}),
}

var blockedDrainIsolated = conformance.Requirement{
	Name: "blocked-drain-isolated", Level: conformance.Strict, Needs: needsAudit, Stalls: true,
	Sentence: "a blocked drain does not hold up the maintenance of another node",
	Why:      "One strict budget would otherwise slow every maintenance in the cluster.",
	Run: inScene(func(s scene) {
		n, other := s.worker(), s.bareNode()
		guarded := n.runGuardedPod()
		guarded.block(n)

		s.Eventually(s.begin(other).state).WithTimeout(s.Timing.MidDrain()).Should(haveState("phase Succeeded for an empty node, while the drain of another is blocked",
			func(now *state) bool { return now.Status.Phase == succeeded }))
		guarded.expect(untouched, guardedStays)
	}),
}
