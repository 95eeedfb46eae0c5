package openstack

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/telltale/telltale/internal/proxy"
)

// Fault says which calls go wrong, and how.
type Fault struct {
	// Project limits the fault to one project's calls, its users' logins included. Nil means everyone's, and version
	// discovery, which is nobody's.
	Project *Project
	// Route limits the fault to the calls that it covers. The zero Route covers all.
	Route Route
	// Times is how many calls are hit. Zero means all, until the fault is lifted.
	Times  int
	Effect Effect
	// Only, if set, chooses among the calls that the rest covers, by their Route and Target. It gets one call at a time.
	// It may block, and must not call the Server.
	Only func(Call) bool
}

// Effect is what a Fault does to a call. It comes from [Refuse], [Respond], [DropReply] or [ExpireToken].
type Effect struct {
	apply func(r *request, handle func() reply) reply
	err   error
}

// Refuse answers with a status from 400 to 599 and the body that the real service sends with it. The call changes
// nothing.
func Refuse(status int) Effect {
	if status < http.StatusBadRequest || status > 599 {
		return Effect{err: fmt.Errorf("a refusal needs a status from 400 to 599, not %d", status)}
	}
	return Effect{apply: func(r *request, _ func() reply) reply { return r.refusal(status) }}
}

// Respond answers with exactly this, as a proxy in front of the service might. The call changes nothing.
func Respond(status int, contentType, body string) Effect {
	if status < http.StatusOK || status > 599 {
		return Effect{err: fmt.Errorf("a response needs a status from 200 to 599, not %d", status)}
	}
	return Effect{apply: func(*request, func() reply) reply { return raw(status, contentType, body) }}
}

// DropReply carries out the call, and then closes the connection in place of answering.
func DropReply() Effect { return Interrupt(func() {}) }

// Interrupt is [DropReply], but calls meanwhile before it closes the connection: to kill the client just after a write,
// for example. The server waits for meanwhile, which must not call it.
func Interrupt(meanwhile func()) Effect {
	if meanwhile == nil {
		return Effect{err: errors.New("an interruption needs a function to call")}
	}
	return Effect{apply: func(_ *request, handle func() reply) reply {
		answer := handle()
		meanwhile() // under the server's lock, so that no other call comes in between
		answer.Interrupt = func() {}
		return answer
	}}
}

// ExpireToken makes the caller's token run out just as the call arrives. The token stays expired.
func ExpireToken() Effect {
	return Effect{apply: func(r *request, handle func() reply) reply {
		if r.token != nil {
			r.token.ended = true
		}
		return handle()
	}}
}

// Injection is a Fault that is in place.
type Injection struct{ entry *proxy.Entry[Fault] }

// Inject puts a fault in place. Where several cover a call, the oldest that is not used up applies.
// A fault that could never fire, because the server has no such route for example, is an error.
func (s *Server) Inject(f Fault) (*Injection, error) {
	var err error
	switch {
	case f.Effect.err != nil:
		err = f.Effect.err
	case f.Effect.apply == nil:
		err = errors.New("it has no Effect")
	case f.Project != nil && f.Project.server != s:
		err = fmt.Errorf("project %q belongs to another server", f.Project.name)
	case !slices.ContainsFunc(s.routes, func(e endpoint) bool { return f.Route.Covers(e.Route) }) &&
		!slices.ContainsFunc(s.Routes(), f.Route.Covers):
		err = fmt.Errorf("no call has the route %q", f.Route)
	}
	injection := &Injection{}
	if err == nil {
		injection.entry, err = s.recorder.Faults.Inject(f, f.Times)
	}
	if err != nil {
		return nil, fmt.Errorf("injecting a fault: %w", err)
	}
	return injection, nil
}

// Fired is how many calls the fault has hit.
func (i *Injection) Fired() int { return i.entry.Fired() }

// Lift ends the fault. It is safe to call twice.
func (i *Injection) Lift() { i.entry.Lift() }
