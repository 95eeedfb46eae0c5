package nodemaintenance

import (
	"slices"
	"strings"
	"time"

	"github.com/onsi/gomega"

	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
)

const (
	reasonBegin    = "BeginMaintenance"
	reasonSucceed  = "SucceedMaintenance"
	reasonFailed   = "FailedMaintenance"
	reasonUncordon = "UncordonNode"
	reasonRemoved  = "RemovedMaintenance"
)

func (n *node) events() (events.Events, error) { return n.scene.Events.For(n.Object)() }

var lifecycleEvents = conformance.Requirement{
	Name: "lifecycle-events", Level: conformance.Core,
	Sentence: "the beginning, success and end of a maintenance, and the uncordoning of its node, are each announced by a Normal Event",
	Why:      "Events are all that is left to show what happened to a node once its maintenance has been deleted.",
	Run: inScene(func(s scene) {
		n := s.worker()
		m := s.maintain(n)
		s.Eventually(m.events).Should(events.HaveNormal(reasonBegin))
		s.Eventually(m.events).Should(events.HaveNormal(reasonSucceed))
		s.Must(s.Events.Sync(s.Ctx), "catching up with Events")
		s.Expect(n.events()).To(events.HaveTimes(reasonUncordon, 0))
		s.Expect(m.events()).To(events.HaveTimes(reasonRemoved, 0))

		m.end()
		s.Eventually(n.events).Should(events.HaveNormal(reasonUncordon))
		s.Eventually(m.events).Should(events.HaveNormal(reasonRemoved))
		s.Expect(m.events()).To(events.HaveTimes(reasonFailed, 0))
	}),
}

// everyEvent takes a subject through each transition that has an Event. It returns the reasons that are due, and a
// function for the Events that came.
func everyEvent(s scene, whileDone func(*maintenance)) (due []string, came func() events.Events) {
	n := s.worker()
	m := s.maintain(n)
	whileDone(m)
	m.end()
	due = []string{reasonBegin, reasonSucceed, reasonUncordon, reasonRemoved}
	sources := []func() (events.Events, error){m.events, n.events}

	if failing, refusal := s.tryBegin(s.Name("node")); refusal == nil {
		due = append(due, reasonBegin, reasonFailed)
		sources = append(sources, failing.events)
	}
	return due, func() (all events.Events) {
		for _, source := range sources {
			some, err := source()
			s.Must(err, "following Events")
			all = append(all, some...)
		}
		return all
	}
}

var noRemediationTag = conformance.Requirement{
	Name: "no-remediation-tag", Level: conformance.Core,
	Sentence: "there are Events, and none has [remediation] in its message",
	Why:      "People filter on that tag to find the repair of broken nodes, which planned maintenance is not.",
	Run: inScene(func(s scene) {
		due, came := everyEvent(s, func(*maintenance) {})
		// That each Event comes is for other requirements to say. Here it only must not be missed if it does.
		s.Allow(s.Timing.Reaction(), func() bool {
			all := came()
			return !slices.ContainsFunc(due, func(reason string) bool { return all.Times(reason) == 0 })
		})
		s.Expect(came()).To(match.That("Events, none with [remediation] in its message", func(all events.Events) (bool, string) {
			if i := slices.IndexFunc(all, func(e events.Event) bool { return strings.Contains(e.Message, "[remediation]") }); i >= 0 {
				return false, all[i].String()
			}
			return len(all) > 0, all.String()
		}))
	}),
}

var eventsOnce = conformance.Requirement{
	Name: "events-once", Level: conformance.Strict, Cost: 2 * time.Second,
	Sentence: "each transition is announced exactly once",
	Why:      "Repeats look like flapping, and use up the client's allowance of Events so that later ones are dropped.",
	Run: inScene(func(s scene) {
		due, came := everyEvent(s, func(m *maintenance) {
			m.touch()
			s.settle()
		})
		times := map[string]int{}
		for _, reason := range due {
			times[reason]++
		}
		var each []gomega.OmegaMatcher
		for _, reason := range due {
			each = append(each, events.HaveTimes(reason, times[reason]))
		}
		s.Allow(s.Timing.Reaction(), func() bool {
			all := came()
			return !slices.ContainsFunc(due, func(reason string) bool { return all.Times(reason) < times[reason] })
		})
		s.Consistently(came).Should(match.All[events.Events](each...))
	}),
}
