// Package proxy records a server's calls and makes chosen ones fail. The API proxy, the proxy of a workload's service
// and the fake OpenStack all use it, each with its own types for a call and a fault.
package proxy

import (
	"slices"
	"sync"
)

// maxCalls bounds the memory of a Recorder. Later calls are served, and not recorded.
const maxCalls = 100_000

// Recorder holds a log of calls of type C, and faults of type F. The zero value works, and it is safe for concurrent use.
type Recorder[C, F any] struct {
	Faults Ledger[F]

	mu    sync.Mutex
	calls []C
}

// Begin finds the fault that covers a call, and passes it to decide, which returns the call's log entry and what to do
// with the call. If no fault is hit, decide gets the zero F. The returned amend changes the log entry later.
//
// Calls begin one at a time. covers may block, on a network call for example, but must not call this Recorder's server.
func (r *Recorder[C, F]) Begin(covers func(F) bool, decide func(fault F, hit bool) (C, Action)) (action Action, amend func(func(*C))) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var fault F
	entry := r.Faults.Hit(func(e *Entry[F]) bool { return covers(e.Fault) })
	if entry != nil {
		fault = entry.Fault
	}
	call, action := decide(fault, entry != nil)
	index := len(r.calls)
	if index == maxCalls {
		return action, func(func(*C)) {}
	}
	r.calls = append(r.calls, call)
	return action, func(change func(*C)) {
		r.mu.Lock()
		defer r.mu.Unlock()
		change(&r.calls[index])
	}
}

// Calls returns the calls so far, oldest first.
func (r *Recorder[C, F]) Calls() []C {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

// Begun counts the calls so far.
func (r *Recorder[C, F]) Begun() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.calls)
}

// Routes returns the distinct routes of the calls, in the order of first use.
func Routes[C any, R comparable](calls []C, routeOf func(C) R) (routes []R) {
	for _, call := range calls {
		if route := routeOf(call); !slices.Contains(routes, route) {
			routes = append(routes, route)
		}
	}
	return routes
}
