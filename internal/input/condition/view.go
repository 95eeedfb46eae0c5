package condition

import (
	"strings"

	"github.com/telltale/telltale/internal/match"
)

// View is what a condition sees at one moment. Each variable is worked out only if it is read.
type View interface {
	// Object is nil once it is gone.
	Object() map[string]any
	Objects() []map[string]any
	Events() []Event
	Audit() []AuditEntry
	Calls() []Call
	Since() float64
	Fired() int
	Done() bool
	Gone() bool
	Told() bool
	Failures() []string
	Effects() Effects
	Violations() []Violation
	// Log is all that the subject has written, and Kept has the values of earlier steps by name.
	Log() string
	Kept() map[string]any
}

// Event is a Kubernetes Event. At, here and below, is in seconds since the requirement began.
type Event struct {
	At             float64   `json:"at"`
	Type           string    `json:"type"`
	Reason         string    `json:"reason"`
	Message        string    `json:"message"`
	Count          int       `json:"count"`
	InvolvedObject ObjectRef `json:"involvedObject"`
}

// ObjectRef names the object of an Event.
type ObjectRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// AuditEntry is a request in the audit log, at its latest stage.
type AuditEntry struct {
	At             float64           `json:"at"`
	Verb           string            `json:"verb"`
	RequestURI     string            `json:"requestURI"`
	ObjectRef      ResourceRef       `json:"objectRef"`
	ResponseStatus ResponseStatus    `json:"responseStatus"`
	Annotations    map[string]string `json:"annotations"`
}

// ResourceRef names what a request is for.
type ResourceRef struct {
	APIGroup    string `json:"apiGroup"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
}

// ResponseStatus is how a request was answered.
type ResponseStatus struct {
	Code    int    `json:"code"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Call is a request of the subject, in the words of a Fault.
type Call struct {
	At        float64 `json:"at"`
	Verb      string  `json:"verb"`
	Resource  string  `json:"resource"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Service   string  `json:"service"`
	Method    string  `json:"method"`
	Path      string  `json:"path"`
	Target    string  `json:"target"`
	Status    int     `json:"status"`
	Injected  bool    `json:"injected"`
}

// Violation is a rule of the sweep that has been broken.
type Violation struct {
	Rule     string `json:"rule"`
	About    string `json:"about"`
	Disputed bool   `json:"disputed"`
	Got      string `json:"got"`
}

// Effects maps each fact to how many more times it holds than before the subject started. Only the subject's changes count.
type Effects map[string]int

// Count adds up those that match a pattern, in which * stands for any part of a word.
func (all Effects) Count(pattern string) (n int) {
	if !strings.Contains(pattern, "*") {
		return all[pattern]
	}
	pattern = match.StarsOnly(strings.ToValidUTF8(pattern, ""))
	for fact, count := range all {
		if match.Glob(pattern, fact, ' ', '\t', '\n') {
			n += count
		}
	}
	return n
}
