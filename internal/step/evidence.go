package step

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/telltale/telltale/internal/record/evidence"
)

// This file has the evidence that the audit log lacks.

// exchange is the raw record of a call that one of our proxies has seen. A request's headers and body are never kept.
type exchange struct {
	Request asked `json:"request"`
	Reply   reply `json:"reply"`
}

type asked struct {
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

func (s *servers) evidence() (entries []evidence.Entry) {
	add := func(e evidence.Entry, status int, injected bool) {
		if e.Injected, e.Routine = injected, !injected && status < http.StatusBadRequest; injected {
			e.Summary += " (injected)"
		}
		entries = append(entries, e)
	}
	for _, p := range s.proxies {
		for _, c := range p.Calls() {
			if c.Name = cmp.Or(c.Name, c.Creates); c.Injected {
				raw := exchange{asked{"", c.Method, c.Path, c.Name}, reply{c.Status, true, c.Dropped, body(cmp.Or(c.Reply, c.Refusal))}}
				add(evidence.Entry{Time: c.Time, Lane: evidence.API, Summary: c.String(), Raw: evidence.Raw(raw)}, c.Status, true)
			}
		}
	}
	for _, c := range s.cloudCalls() {
		add(evidence.Entry{Time: c.Time, Lane: evidence.Cloud, Summary: c.String(), Raw: evidence.Raw(c)}, c.Status, c.Injected)
	}
	for _, c := range s.serviceCalls() {
		raw := exchange{asked{c.Service, c.Verb, c.Target, ""}, reply{c.Status, c.Injected, c.Injected && c.Body == "", body(c.Body)}}
		summary := fmt.Sprintf("%s %s %s -> %d", c.Service, c.Verb, c.Target, c.Status)
		add(evidence.Entry{Time: c.Time, Lane: evidence.Cloud, Summary: summary, Raw: evidence.Raw(raw)}, c.Status, c.Injected)
	}
	return entries
}

// evidence has the moment of the fault, since a short timeline may have no room for the calls but keeps all of the fault lane.
func (r *recorder) evidence() []evidence.Entry {
	if r.fired == 0 {
		return nil
	}
	return []evidence.Entry{{Time: r.zero.Add(r.fired), Lane: evidence.Fault, Summary: "the fault fires", Injected: true}}
}
