package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/telltale/telltale/internal/match"
)

const noResponse = "no entry after the request's receipt"

// HaveRequest matches Entries of which at least one fits the description.
func HaveRequest(want Request) types.GomegaMatcher {
	return match.That("an audit entry for "+want.String(), func(entries Entries) (bool, string) {
		found := entries.Where(want)
		shown := found
		// Show the nearest misses: the same resource, or else everything.
		if len(shown) == 0 {
			shown = entries.Where(Request{Resource: want.Resource})
		}
		if len(shown) == 0 {
			shown = entries
		}
		return len(found) > 0, match.List(shown.Requests(), "no entries", func(e Entry) string { return RequestOf(e).String() })
	})
}

// HaveAnnotation matches the Entries of one request, as Log.Find returns them, if each stage after the request's
// receipt has the annotation with that value, and there is such a stage.
func HaveAnnotation(key, value string) types.GomegaMatcher {
	return eachResponseStage(fmt.Sprintf("audit annotation %s = %s", key, quote(value)), key, func(got string, has bool) bool {
		return has && got == value
	})
}

// LackAnnotation matches the Entries of one request if no stage after the request's receipt has the annotation, and
// there is such a stage. Unlike a negated HaveAnnotation, it does not match when there is nothing to look at.
func LackAnnotation(key string) types.GomegaMatcher {
	return eachResponseStage("no audit annotation "+key, key, func(_ string, has bool) bool { return !has })
}

func eachResponseStage(want, key string, accept func(value string, has bool) bool) types.GomegaMatcher {
	return match.That(want, func(entries Entries) (bool, string) {
		got := noResponse
		for _, entry := range entries {
			if entry.Stage == auditv1.StageRequestReceived {
				continue
			}
			value, has := entry.Annotations[key]
			got = fmt.Sprintf("%s at stage %s", quote(value), entry.Stage)
			if !has {
				keys := slices.Sorted(maps.Keys(entry.Annotations))
				got = fmt.Sprintf("no such annotation at stage %s, which has [%s]", entry.Stage, strings.Join(keys, ", "))
			}
			if !accept(value, has) {
				return false, got
			}
		}
		return got != noResponse, got
	})
}

// quote shortens a long value in its middle, since values differ at their ends more often.
func quote(value string) string {
	const end = 80
	if len(value) <= 3*end {
		return fmt.Sprintf("%q", value)
	}
	return fmt.Sprintf("%q...%q (%d bytes)", value[:end], value[len(value)-end:], len(value))
}
