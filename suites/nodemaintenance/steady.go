package nodemaintenance

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/plane"
)

var noticesDrift = conformance.Requirement{
	Name: "notices-drift", Level: conformance.Strict, Cost: 2 * time.Second,
	Sentence: "when somebody else uncordons the node, the controller cordons it again or stops claiming Succeeded",
	Why:      "Otherwise pods move onto a node that is about to be switched off.",
	Run: inScene(func(s scene) {
		n := s.worker()
		m := s.maintain(n)
		// A pass that is left over from the subject's own last write would mend the node without having noticed anything.
		s.settle()
		s.leaveAlone(s.Timing.Quiet())
		n.await(haveMarks("the node is cordoned", true, cordon))

		n.edit("somebody uncordons the node", func(n *corev1.Node) { n.Spec.Unschedulable = false })
		s.Eventually(m.state).Should(haveState("the node is cordoned again, or the phase is no longer Succeeded", func(now *state) bool {
			return cordon.on(n.latest()) || now.Status.Phase != succeeded
		}))
	}),
}

var quietWhenDone = conformance.Requirement{
	Name: "quiet-when-done", Level: conformance.Strict, Stalls: true, Cost: 6 * time.Second,
	Needs:    append([]plane.Capability{plane.Loopback}, needsOwnRequests...),
	Sentence: "a finished maintenance causes no more writes, even when updates of its lease take over a second",
	Why:      "A controller that wakes itself adds the most load just when the apiserver is slow.",
	Run: inScene(func(s scene) {
		n := s.worker()
		n.slowLeaseUpdates()
		m := s.maintain(n)
		m.touch()
		done := time.Now()

		writes := func(entries audit.Entries) audit.Entries {
			return s.requests(entries, func(e audit.Entry) bool {
				return isWrite(e) && e.StageTimestamp.After(done) && concerns(e, n.Name(), m.object.GetName())
			})
		}
		last := func(entries audit.Entries) time.Time {
			times := []time.Time{done}
			for _, e := range writes(entries) {
				times = append(times, e.StageTimestamp.Time)
			}
			return slices.MaxFunc(times, time.Time.Compare)
		}
		// The subject may finish what it is doing. Then it must be silent for longer than a retry or a slow pass takes.
		deadline := done.Add(s.Timing.Reaction() + leaseDelay)
		silence := max(s.Timing.Retry(), leaseDelay+s.Timing.Quiet())
		s.Allow(time.Until(deadline)+silence, func() bool {
			latest := last(s.logged())
			return latest.After(deadline) || time.Since(latest) > silence
		})
		if all := s.Audit(); last(all).After(deadline) {
			s.Fail(fmt.Sprintf("no more writes %s after the maintenance succeeded", deadline.Sub(done)),
				fmt.Sprintf("%d writes, and still going: %s", len(writes(all)), listRequests(writes(all))))
		}
		s.Expect(m.state()).To(havePhase(succeeded))
	}),
}
