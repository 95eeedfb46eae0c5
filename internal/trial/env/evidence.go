package env

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record/evidence"
)

// This file has the evidence that the audit log lacks.

// exchange is the raw record of a call that one of our proxies has seen. A request's headers and body are never kept.
type exchange struct {
	Request requestLine `json:"request"`
	Reply   reply       `json:"reply"`
}

type requestLine struct {
	Service string `json:"service,omitempty"`
	Method  string `json:"method"`
	Path    string `json:"path"`
	Object  string `json:"object,omitempty"`
}

type reply struct {
	Status   int             `json:"status"`
	Injected bool            `json:"injected,omitempty"`
	Dropped  bool            `json:"dropped,omitempty"`
	Body     json.RawMessage `json:"body,omitempty"`
}

func body(text string) json.RawMessage {
	if text == "" || json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return evidence.Raw(text)
}

// callEntry marks the entry of a call as injected, or as routine if it has succeeded.
func callEntry(e evidence.Entry, status int, injected bool) evidence.Entry {
	e.Injected, e.Routine = injected, !injected && status < http.StatusBadRequest
	if injected {
		e.Summary += " (injected)"
	}
	return e
}

func (s *Servers) evidence() (entries []evidence.Entry) {
	for _, p := range s.proxies {
		for _, c := range p.Calls() {
			if !c.Injected {
				continue // the audit log has it
			}
			c.Name = cmp.Or(c.Name, c.Creates)
			raw := exchange{requestLine{"", c.Method, c.Path, c.Name}, reply{c.Status, true, c.Dropped, body(cmp.Or(c.Reply, c.Refusal))}}
			entries = append(entries, callEntry(evidence.Entry{Time: c.Time, Lane: evidence.API, Summary: c.String(), Raw: evidence.Raw(raw)}, c.Status, true))
		}
	}
	for _, server := range s.outside {
		entries = append(entries, server.evidence()...)
	}
	return entries
}

// evidence has the moment at which each fault fired, since a short timeline may have no room for the calls but keeps all of the fault lane.
func (r *Recorder) evidence() (entries []evidence.Entry) {
	for _, f := range r.faults {
		if !f.firedAt.IsZero() {
			entries = append(entries, evidence.Entry{Time: f.firedAt, Lane: evidence.Fault, Summary: "the fault fires", Injected: true})
		}
	}
	for _, s := range r.steps {
		if s.Skipped >= 2*time.Second {
			summary := fmt.Sprintf("%s of the last %s was idle, and was skipped", analysis.Brief(s.Skipped), analysis.Brief(s.Ended-s.Began))
			entries = append(entries, evidence.Entry{Time: r.session.Plane.Clock.Wall(r.zero.Add(s.Ended)), Lane: evidence.Fault, Summary: summary})
		}
	}
	return entries
}
