package watchcache

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/plane"
)

const (
	annotationStem = "/watch-reject-"
	reason         = "storage_initializing"
)

func reasonKey(s *conformance.Scene) string  { return prefix(s) + annotationStem + "reason" }
func messageKey(s *conformance.Scene) string { return prefix(s) + annotationStem + "message" }
func prefix(s *conformance.Scene) string {
	return cmp.Or(s.Subject.File.AnnotationPrefix, "openshift.io")
}

// expectAnnotated asserts both annotations on a refusal whose message is too short to be cut.
func expectAnnotated(s *conformance.Scene, refusal answer) {
	stages := audited(s, refusal)
	s.Expect(stages).To(audit.HaveAnnotation(reasonKey(s), reason))
	s.Expect(stages).To(audit.HaveAnnotation(messageKey(s), refusal.status.Message))
}

var reasonAnnotated = conformance.Requirement{
	Name: "reason-annotated", Level: conformance.Core, Needs: needsAudit, Cost: holdCost,
	Sentence: "a refused watch's audit entry has the reason annotation, in each stage after the request's receipt",
	Why:      "Without it, no filter can tell these 429s from those of priority and fairness.",
	Run: func(s *conformance.Scene) {
		c := anyCache(s)
		c.hold()
		s.Expect(audited(s, c.refused())).To(audit.HaveAnnotation(reasonKey(s), reason))
	},
}

var messageAnnotated = conformance.Requirement{
	Name: "message-annotated", Level: conformance.Core, Needs: needsAudit, Cost: holdCost,
	Sentence: "a refused watch's audit entry has the message annotation, equal to the response's message",
	Why:      "The reason says that the cache was not ready; only the message can say why.",
	Run: func(s *conformance.Scene) {
		c := anyCache(s)
		c.hold()
		refusal := c.refused()
		s.Expect(audited(s, refusal)).To(audit.HaveAnnotation(messageKey(s), refusal.status.Message))
	},
}

var firstStartAnnotated = conformance.Requirement{
	Name: "first-start-annotated", Level: conformance.Core, Needs: []plane.Capability{plane.AuditLog, plane.EtcdProxy}, Cost: 4 * time.Second,
	Sentence: "both annotations are there when the cache is held from the server's very start",
	Why:      "Most refusals come just after a restart, from a cache that has never been ready.",
	Run: func(first *conformance.Scene) {
		first.Logf("a second server starts, and the read that would first fill its cache of podtemplates is held")
		s := first.SecondPlane(func(o *plane.Options) {
			o.HoldFromStart = podTemplates.GroupResource()
			// Servers that have this flag would otherwise stay unhealthy for a minute, waiting for the held cache.
			if v, err := version.ParseGeneric(first.Plane.Version); err != nil || v.Major() == 0 || v.Minor() > 30 {
				o.Flags = append(o.Flags, "--storage-initialization-timeout=100ms")
			}
		})
		awaitHold(s, s.Plane.FirstHold)
		expectAnnotated(s, podTemplateCache(s).refused())
	},
}

var customResourceAnnotated = conformance.Requirement{
	Name: "custom-resource-annotated", Level: conformance.Core, Needs: needsAudit,
	Sentence: "both annotations are there for a custom resource whose conversion webhook fails, and the message names the cause",
	Why:      "A broken conversion webhook is the commonest reason for a cache that never becomes ready.",
	Run: func(s *conformance.Scene) {
		webhook := missingWebhook(s, "")
		c := customCache(s, webhook)
		c.hold()
		expectAnnotated(s, c.refusedFor(c.resource.Version, webhook.Service.Name))
	},
}

var concurrentRejections = conformance.Requirement{
	Name: "concurrent-rejections", Level: conformance.Strict, Needs: needsAudit, Cost: 2 * time.Second,
	Sentence: "200 watches that are refused at once have 200 audit ids, each annotated",
	Why:      "Refusals come in storms, and a count from the log is only right if none is lost or mixed up.",
	Run: func(s *conformance.Scene) {
		c := anyCache(s)
		c.hold()
		refusals := make([]answer, 200)
		var clients sync.WaitGroup
		for i := range refusals {
			clients.Go(func() { refusals[i] = c.get(c.watchPath()) })
		}
		clients.Wait()

		ids := map[string]bool{}
		for _, refusal := range refusals {
			s.Expect(refusal).To(beRefused(""))
			expectAnnotated(s, refusal)
			ids[refusal.auditID()] = true
		}
		if len(ids) != len(refusals) {
			s.Fail(fmt.Sprint(len(refusals), " different audit ids"), fmt.Sprint(len(ids)))
		}
	},
}
