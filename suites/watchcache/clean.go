package watchcache

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/telltale/telltale/internal/conformance"
)

// expectClean asserts that a request has neither annotation, under any prefix.
func expectClean(s *conformance.Scene, what string, a answer) {
	for _, stage := range audited(s, a) {
		for key, value := range stage.Annotations {
			if strings.Contains(key, annotationStem) {
				s.Fail("no watch-reject annotation on "+what, fmt.Sprintf("%s = %.200q at stage %s of %s", key, value, stage.Stage, a))
			}
		}
	}
}

var acceptedWatchClean = conformance.Requirement{
	Name: "accepted-watch-clean", Level: conformance.Core, Needs: needsAudit, Cost: holdCost,
	Sentence: "a watch that was served, before the hold or after, has neither annotation",
	Why:      "An annotation on served watches makes every count of refusals wrong.",
	Run: func(s *conformance.Scene) {
		c := anyCache(s)
		before, _, closeBefore := c.open(http.MethodGet, c.watchPath(), nil)
		defer closeBefore()
		s.Expect(before).To(haveCode(http.StatusOK))

		c.hold()
		c.refused()
		closeBefore()
		c.release()
		after := c.served()

		expectClean(s, "a watch that was served before the hold", before)
		expectClean(s, "a watch that was served after the hold", after)
	},
}

var otherRejectionsClean = conformance.Requirement{
	Name: "other-rejections-clean", Level: conformance.Core, Needs: needsAudit, Cost: holdCost,
	Sentence: "a forbidden watch, and a 429 from a disruption budget or from priority and fairness, have neither annotation",
	Why:      "The annotation exists to tell one cause of refusals from the others.",
	Run: func(s *conformance.Scene) {
		c := anyCache(s)
		stranger := newUser(s)
		c.hold()
		c.refused()

		forbidden := stranger.get(c.watchPath())
		s.Expect(forbidden).To(haveCode(http.StatusForbidden))
		expectClean(s, "a forbidden watch", forbidden)
		expectClean(s, "an eviction that a budget refused", refusedEviction(s, c))
		expectClean(s, "a watch that priority and fairness refused", throttledWatch(s, c))
	},
}
