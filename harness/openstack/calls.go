package openstack

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/proxy"
)

const redacted = "REDACTED"

// Call is the record of one request. It holds no header and no request body, and so no password or token.
type Call struct {
	Time  time.Time `json:"time"`
	Route Route     `json:"route"`
	// Target is the path below the service's root and the query, with their real ids.
	Target string `json:"target"`
	// Project names the project of the token, or of the user who tried to log in. It is empty if there is none.
	Project string `json:"project,omitempty"`
	Status  int    `json:"status"`
	// Refusal is the body that went with a status of 400 or more.
	Refusal string `json:"refusal,omitempty"`
	// Injected says that a Fault hit the call.
	Injected bool `json:"injected,omitempty"`
	// Dropped says that the reply was never sent.
	Dropped bool `json:"dropped,omitempty"`
}

// String gives the call as "POST /v3/auth/tokens -> 401".
func (c Call) String() string {
	text := fmt.Sprintf("%s %s -> %d", c.Route.Method, c.Target, c.Status)
	if c.Dropped {
		text += " (reply dropped)"
	}
	return text
}

// Calls returns the calls so far, oldest first. The record ends after 100,000 calls.
func (s *Server) Calls() []Call { return s.recorder.Calls() }

// Routes returns each distinct route that has been called, in the order of first use.
func (s *Server) Routes() []Route {
	return proxy.Routes(s.Calls(), func(c Call) Route { return c.Route })
}

// Secrets returns every password, application credential secret and token that has ever been valid here, sorted, for a
// test that looks for leaks.
func (s *Server) Secrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.secrets))
}

func (s *Server) keepSecret(value string) {
	if value != "" {
		s.secrets[value] = true
	}
}

func (s *Server) logEntry(r *request, answer reply, injected bool) Call {
	call := Call{
		Time: time.Now(), Route: r.route, Target: s.target(r),
		Status: answer.Status, Injected: injected, Dropped: answer.Interrupt != nil,
	}
	if r.project != nil {
		call.Project = r.project.name
	}
	if answer.Status >= 400 {
		call.Refusal = strings.TrimSpace(string(answer.Body))
		for secret := range s.secrets { // a refusal can quote what it was sent
			call.Refusal = strings.ReplaceAll(call.Refusal, secret, redacted)
		}
	}
	return call
}

func (s *Server) target(r *request) string {
	return strings.TrimSuffix(s.redactPath(r.path)+"?"+s.redactQuery(r.URL.Query()), "?")
}

func (s *Server) redactPath(path string) string {
	return strings.Join(s.redact(strings.Split(path, "/")), "/")
}

func (s *Server) redactQuery(query url.Values) string {
	for _, values := range query {
		s.redact(values)
	}
	return query.Encode()
}

func (s *Server) redact(words []string) []string {
	for i, word := range words {
		if s.secrets[word] {
			words[i] = redacted
		}
	}
	return words
}
