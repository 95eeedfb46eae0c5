package rejections

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/printable"
)

// The reasons that need no annotation. An annotation may give any other.
const (
	// StorageInitializing is a watch refused because the resource's watch cache was not ready.
	StorageInitializing = "storage_initializing"
	// TooManyRequests is any other 429, such as one from priority and fairness.
	TooManyRequests = "too_many_requests"
)

const (
	stockMessage = "storage is (re)initializing"

	maxName    = 200  // bytes of a reason, resource, user or user agent
	maxMessage = 1100 // enough for an annotation that the server has cut
)

// rejection is one refused watch.
type rejection struct {
	groupKey
	client    clientKey
	message   string
	annotated bool
	time      time.Time
}

// count takes in an entry, and returns what is wrong with it, if anything.
func (s *Scanner) count(e entry) (problem string) {
	s.summary.Lines++
	if e.gkeWrite() {
		s.gkeWrites++
	}
	if field := e.missingField(); field != "" {
		s.summary.Undecided, s.undecided = s.summary.Undecided+1, field
		return "the entry has no " + field + ", so it may be of a rejected watch: export that field too"
	}
	if code, _ := strconv.ParseFloat(e.code, 64); !e.watch() || e.reasonAnnotation == "" && code != http.StatusTooManyRequests {
		return ""
	}
	r := rejection{
		groupKey:  groupKey{TooManyRequests, boundedCopy(strings.TrimSuffix(e.resource+"."+e.group, "."), maxName)},
		client:    clientKey{boundedCopy(e.user, maxName), boundedCopy(e.agent, maxName)},
		message:   boundedCopy(cmp.Or(e.messageAnnotation, e.message), maxMessage),
		annotated: e.reasonAnnotation != "",
	}
	if at, err := time.Parse(time.RFC3339, e.received); err == nil && at.UTC().Year() > 1 && at.UTC().Year() <= 9999 {
		r.time = at.UTC()
	} else if e.received != "" {
		problem = fmt.Sprintf("the watch is counted with no time, as %q is not in RFC 3339 form", boundedCopy(e.received, 50))
	} else if e.id == "" {
		problem = "the entry has no auditID and no time, so requests and their stages cannot be told apart"
	}
	switch {
	case r.annotated:
		r.reason = boundedCopy(e.reasonAnnotation, maxName)
	case strings.HasPrefix(e.message, stockMessage):
		r.reason = StorageInitializing
	case e.message == "" && e.statusReason != "": // a server gives both, or neither
		problem = "the entry has no responseStatus.message, so the reason may be " + StorageInitializing + ": export that field too"
	}
	// A client can choose its audit id, and use it again; every stage of one request has the same time of receipt.
	received := r.time
	if e.gke && e.id != "" {
		received = time.Unix(0, 0)
	}
	s.tally.add(request{cmp.Or(e.id, e.user+e.uri+e.resource), received.UnixNano()}, r, e.stage == "ResponseComplete")
	return problem
}

// boundedCopy returns a bounded copy of text, which would otherwise hold its whole line in memory.
func boundedCopy(text string, limit int) string {
	return strings.Clone(printable.Cut(text, limit))
}

// detail ranks how much a stage's entry says about the cause.
func (r rejection) detail() int {
	switch {
	case r.annotated:
		return 2
	case r.message != "":
		return 1
	}
	return 0
}
