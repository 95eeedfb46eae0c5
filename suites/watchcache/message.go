package watchcache

import (
	"slices"
	"strings"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/plane"
)

const (
	messageLimit = 1024
	ellipsis     = "…"
)

// expectCut asserts that a long message is annotated as its whole characters within the limit, and an ellipsis.
func expectCut(s *conformance.Scene, refusal answer) {
	cut := strings.ToValidUTF8(refusal.status.Message[:messageLimit], "")
	s.Expect(audited(s, refusal)).To(audit.HaveAnnotation(messageKey(s), cut+ellipsis))
}

var messageBounded = conformance.Requirement{
	Name: "message-bounded", Level: conformance.Core, Needs: needsAudit,
	Sentence: "a cause of several kilobytes is annotated as its first 1024 bytes and an ellipsis",
	Why:      "The cause comes from outside the server, and is copied into the entry of every refused watch.",
	Run: func(s *conformance.Scene) {
		long := strings.Repeat("/a-long-path-to-the-webhook", 150)
		c := customCache(s, missingWebhook(s, long))
		c.hold()
		expectCut(s, c.refusedFor(c.resource.Version, long))
	},
}

var messageValidText = conformance.Requirement{
	Name: "message-valid-text", Level: conformance.Strict, Needs: []plane.Capability{plane.AuditLog, plane.Loopback},
	Sentence: "the cut in a long message never splits a character",
	Why:      "Half a character is invalid UTF-8, which audit back ends garble or refuse.",
	Run: func(s *conformance.Scene) {
		// A character of three bytes, shifted by 0, 1 and 2, meets the limit in each of the three ways.
		message := func(version string) string {
			return strings.Repeat("x", max(slices.Index(convertedVersions, version), 0)) + strings.Repeat("€", messageLimit)
		}
		c := customCache(s, refusingWebhook(s, message))
		c.hold()
		for _, version := range convertedVersions {
			expectCut(s, c.refusedFor(version, message(version)))
		}
	},
}
