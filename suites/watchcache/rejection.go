package watchcache

import (
	"fmt"
	"net/http"
	"time"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/timing"
)

// holdCost is what holding a cache takes: the cacher waits a second before it reads again.
const holdCost = 1200 * time.Millisecond

const maxRetryAfter = 30

var needsAudit = []plane.Capability{plane.AuditLog}

var watchRejected = conformance.Requirement{
	Name: "watch-rejected", Level: conformance.Core, Cost: holdCost,
	Sentence: "while the cache is held, every form of watch gets 429 at once, with the reason and a Retry-After",
	Why:      "A watch that hangs holds a seat in priority and fairness, and tells its client nothing.",
	Run: func(s *conformance.Scene) {
		c := anyCache(s)
		object := c.object("watched")
		s.Create(object)
		forms := []string{c.path() + "?watch=true", c.watchPath()}
		for _, form := range []string{
			c.path() + "?watch=true&resourceVersion=" + object.GetResourceVersion(),
			c.path() + "?watch=true&sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan",
			c.watchPath() + "&fieldSelector=metadata.name%3Dwatched",
			apiPath(c.resource) + "?watch=true&resourceVersion=0",
			apiPath(c.resource, "watch", "namespaces", c.namespace) + "?resourceVersion=0",
		} {
			// A server says that it lacks a form by refusing the request as such.
			if code := c.get(form).code; code != http.StatusUnprocessableEntity && code != http.StatusNotFound {
				forms = append(forms, form)
			}
		}

		c.hold()
		for _, form := range forms {
			a := c.get(form)
			s.Expect(a).To(beRefused(""))
			s.Expect(a).To(match.That("Retry-After at least 1, and equal to details.retryAfterSeconds", func(a answer) (bool, string) {
				inBody := 0
				if a.status.Details != nil {
					inBody = int(a.status.Details.RetryAfterSeconds)
				}
				return a.retryAfter() >= 1 && a.retryAfter() == inBody,
					fmt.Sprintf("Retry-After %q and retryAfterSeconds %d for %s", a.header.Get("Retry-After"), inBody, a.request)
			}))
		}
	},
}

var rejectionAudited = conformance.Requirement{
	Name: "rejection-audited", Level: conformance.Core, Needs: needsAudit, Cost: holdCost,
	Sentence: "the audit entry with the refusal's Audit-Id has its verb, resource, user, status and message",
	Why:      "A client's error can only be traced if its id leads to an entry that describes the same request.",
	Run: func(s *conformance.Scene) {
		c := anyCache(s)
		c.hold()
		refusal := c.refused()

		final := audited(s, refusal).Requests()
		s.Expect(final).To(audit.HaveRequest(audit.Request{
			User: c.User, Verb: "watch", Resource: c.resource.Resource, Namespace: c.namespace, Code: http.StatusTooManyRequests,
		}))
		if got := final[0].ResponseStatus.Message; got != refusal.status.Message {
			s.Fail(fmt.Sprintf("responseStatus.message = %q", refusal.status.Message), fmt.Sprintf("%q", got))
		}
	},
}

var retryAfterGrows = conformance.Requirement{
	Name: "retry-after-grows", Level: conformance.Strict, Cost: 12 * time.Second,
	Sentence: "Retry-After rises during a long hold, and is never above 30",
	Why:      "Clients that all retry every second add load just when the server is least able to bear it.",
	Run: func(s *conformance.Scene) {
		c := anyCache(s)
		c.hold()
		retryAfter := func() int {
			seconds := c.refused().retryAfter()
			if seconds > maxRetryAfter {
				s.Fail(fmt.Sprint("Retry-After at most ", maxRetryAfter), fmt.Sprint(seconds))
			}
			return seconds
		}

		first := retryAfter()
		s.Eventually(retryAfter).WithTimeout(s.Timing.LongHold()).WithPolling(5 * timing.Resend).Should(match.That(
			fmt.Sprintf("Retry-After above %d within %s", first, s.Timing.LongHold()),
			func(seconds int) (bool, string) { return seconds > first, fmt.Sprint("Retry-After ", seconds) }))
	},
}
