package nodemaintenance

import (
	"strings"
	"time"

	"github.com/onsi/gomega/types"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
)

var missingNodeFails = conformance.Requirement{
	Name: "missing-node-fails", Level: conformance.Core,
	Sentence: "a maintenance for a node that does not exist fails, names the node in lastError, and sends a Warning",
	Why:      "Otherwise a mistyped name looks like a drain that is taking its time.",
	Run: inScene(func(s scene) {
		m := s.beginMissing()
		s.Eventually(m.state).Should(haveState("phase Failed, with a lastError that names "+m.node, func(now *state) bool {
			return now.Status.Phase == failed && strings.Contains(now.Status.LastError, m.node)
		}))
		s.Eventually(m.events).Should(events.HaveWarning(reasonFailed))

		s.settleEvents()
		s.Expect(m.events()).To(events.HaveTimes(reasonSucceed, 0))
		s.Expect(m.states()).To(neverSucceed("for a node that does not exist"))
	}),
}

func beNoRequests(want string) types.GomegaMatcher {
	return match.That(want, func(entries audit.Entries) (bool, string) { return len(entries) == 0, listRequests(entries) })
}

var missingNodeQuiet = conformance.Requirement{
	Name: "missing-node-quiet", Level: conformance.Core, Needs: needsOwnRequests, Cost: 6 * time.Second,
	Sentence: "a maintenance that failed for want of its node is not retried in a loop, and changes no node",
	Why:      "Retrying what cannot succeed loads the apiserver and buries real errors in the log.",
	Run: inScene(func(s scene) {
		s.bareNode() // for a confused subject to pick
		m := s.beginMissing()
		m.awaitPhase(failed)
		failure := time.Now()

		// The subject's own writes may wake it a few more times. That is no loop, so it gets time to come to rest.
		marker := s.settle()
		s.leaveAlone(s.Timing.Quiet() - time.Since(failure))
		rest := time.Now()
		retries := func(entries audit.Entries) audit.Entries {
			return s.requests(entries, func(e audit.Entry) bool {
				return e.RequestReceivedTimestamp.After(rest) && e.Verb != "watch" && concerns(e, m.node, m.object.GetName())
			})
		}
		// The window holds an attempt of a loop with a fixed pause, and also of one whose pause doubles.
		waited := rest.Sub(failure)
		window := max(s.Timing.Retry()-waited, waited*3/2)
		quiet := beNoRequests("no more requests about a maintenance that has failed")
		s.Consistently(func() audit.Entries { return retries(s.logged()) }).WithTimeout(window).Should(quiet)

		all := s.Audit()
		s.Expect(retries(all)).To(quiet)
		s.Expect(s.requests(all, func(e audit.Entry) bool {
			// A deployed subject may be at work on the cluster's own nodes for somebody else.
			ours := s.Subject.Own() || concerns(e, "telltale-")
			return audit.RequestOf(e).Resource == "nodes" && isWrite(e) && ours && !concerns(e, marker.node)
		})).To(beNoRequests("no write to any node"))
	}),
}

var missingNodeDeletable = conformance.Requirement{
	Name: "missing-node-deletable", Level: conformance.Core,
	Sentence: "a maintenance for a node that does not exist can be deleted",
	Why:      "A finalizer that waits for a node which will never come has to be removed by hand.",
	Run: inScene(func(s scene) {
		m := s.beginMissing()
		s.Eventually(m.state).Should(haveState("a sign that the node was missed: phase Failed or a lastError", func(now *state) bool {
			return now.Status.Phase == failed || now.Status.LastError != ""
		}))
		m.end()
	}),
}

var nodeDeletedMidway = conformance.Requirement{
	Name: "node-deleted-midway", Level: conformance.Core, Stalls: true,
	Sentence: "a maintenance whose node vanishes while its last pod terminates ends in Failed",
	Why:      "Succeeded says that the node is there and safe to work on.",
	Run: inScene(func(s scene) {
		n := s.standIn()
		m, _ := n.stall()
		s.Logf("node %s is deleted", n.Name())
		s.Must(s.Client.Delete(s.Ctx, n.Object.DeepCopy()), "deleting the node")
		n.resume()

		m.awaitPhase(failed)
		s.settle()
		s.Expect(m.state()).To(havePhase(failed))
	}),
}
