package rejections

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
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
	reasonName   = "watch-reject-reason"
	messageName  = "watch-reject-message"
	stockMessage = "storage is (re)initializing"

	maxName    = 200  // bytes of a reason, resource, user or user agent
	maxMessage = 1100 // enough for an annotation that the server has cut

	notJSON  = "not one complete JSON object"
	notAudit = "JSON, but not an audit entry"
)

// entry is the part of audit.k8s.io/v1 Event that matters here. The full type would also decode bodies of megabytes.
type entry struct {
	AuditID   string `json:"auditID"`
	Stage     string `json:"stage"`
	Verb      string `json:"verb"`
	UserAgent string `json:"userAgent"`
	User      struct {
		Username string `json:"username"`
	} `json:"user"`
	ObjectRef struct {
		Resource string `json:"resource"`
		APIGroup string `json:"apiGroup"`
	} `json:"objectRef"`
	ResponseStatus struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"responseStatus"`
	Received    time.Time         `json:"requestReceivedTimestamp"`
	Annotations map[string]string `json:"annotations"`
}

// line takes in one line of a log and returns what is wrong with it, if anything.
func (s *Scanner) line(line []byte) (problem string) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))) // joined files have a mark in the middle
	if len(line) == 0 || line[0] == '#' {
		return ""
	}
	// "oc adm node-logs" puts the node's name before each entry.
	if line[0] != '{' {
		if _, rest, _ := bytes.Cut(line, []byte(" ")); bytes.HasPrefix(rest, []byte("{")) {
			line = rest
		}
	}
	problem = s.object(line)
	// A server that died in the middle of an entry appends its next one to the same line.
	if problem == notJSON {
		if i := bytes.LastIndex(line, []byte(`{"kind":"Event","apiVersion":"audit.k8s.io/`)); i > 0 && s.object(line[i:]) == "" {
			return "a half-written entry, followed by a whole one that was read"
		}
	}
	return problem
}

func (s *Scanner) object(data []byte) (problem string) {
	if data[0] != '{' || !json.Valid(data) {
		return notJSON
	}
	if !bytes.Contains(data, []byte(`"auditID"`)) {
		return notAudit
	}
	// Decoding costs several times as much as checking, and nearly every line is of no interest.
	if !mayBeRejection(data) {
		s.summary.Lines++
		return ""
	}
	var decoded struct {
		entry
		Items []entry `json:"items"` // an EventList, as the webhook backend sends it
	}
	if err := json.Unmarshal(data, &decoded); err != nil {
		return notAudit + ": " + printable.Cut(err.Error(), maxName)
	}
	entries := decoded.Items
	if decoded.AuditID != "" || len(entries) == 0 {
		entries = []entry{decoded.entry}
	}
	if entries[0].AuditID == "" {
		return notAudit
	}
	s.summary.Lines++
	for _, e := range entries {
		if r, ok := e.rejection(); ok {
			// A client can choose its audit id, and use it again; every stage of one request has the same time of receipt.
			s.tally.add(request{e.AuditID, e.Received.UnixNano()}, r, e.Stage == "ResponseComplete")
		}
	}
	return ""
}

// mayBeRejection is true of every line for which rejection is.
func mayBeRejection(data []byte) bool {
	return bytes.Contains(data, []byte(`watch"`)) && (bytes.Contains(data, []byte("429")) || bytes.Contains(data, []byte(reasonName)))
}

// rejection is one refused watch.
type rejection struct {
	groupKey
	client    clientKey
	message   string
	annotated bool
	time      time.Time
}

func (e entry) rejection() (rejection, bool) {
	reason := e.annotation(reasonName)
	r := rejection{annotated: reason != "", time: e.Received.UTC()}
	switch {
	case e.Verb != "watch" || reason == "" && e.ResponseStatus.Code != http.StatusTooManyRequests:
		return r, false
	case reason != "":
	case strings.HasPrefix(e.ResponseStatus.Message, stockMessage):
		reason = StorageInitializing
	default:
		reason = TooManyRequests
	}
	resource := e.ObjectRef.Resource
	if e.ObjectRef.APIGroup != "" {
		resource += "." + e.ObjectRef.APIGroup
	}
	r.groupKey = groupKey{printable.Cut(reason, maxName), printable.Cut(resource, maxName)}
	r.client = clientKey{printable.Cut(e.User.Username, maxName), printable.Cut(e.UserAgent, maxName)}
	r.message = printable.Cut(cmp.Or(e.annotation(messageName), e.ResponseStatus.Message), maxMessage)
	return r, true
}

// annotation finds name under any prefix; of several, the first in alphabetical order.
func (e entry) annotation(name string) string {
	var best, found string
	for key, value := range e.Annotations {
		if value != "" && key[strings.LastIndexByte(key, '/')+1:] == name && (best == "" || key < best) {
			best, found = key, value
		}
	}
	return found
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
