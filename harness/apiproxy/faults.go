package apiproxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/telltale/telltale/internal/proxy"
)

// Fault says which calls go wrong, and how.
type Fault struct {
	// Route limits the fault to the calls that it covers. The zero Route covers all.
	Route Route
	// Times is how many calls are hit. Zero means all, until the fault is lifted. A fault with Times spares dry runs.
	Times  int
	Effect Effect
	// Only, if set, chooses among the calls that Route covers. It gets one call at a time. It may block, and must not call the Proxy.
	// For what a watch delivers, the Call has only the Route, the Namespace and the Name.
	Only func(Call) bool
	// Namespace and Name, if set, limit the fault to the calls for such objects. A create is matched by the name in its body. A list or
	// a watch is hit only if it asks for that namespace, or selects that name.
	Namespace, Name string
}

func (f Fault) covers(call Call) bool { return f.names(call) && f.chooses(call) }

func (f Fault) names(call Call) bool {
	return f.Route.Covers(call.Route) && cmp.Or(f.Namespace, call.Namespace) == call.Namespace && (f.Name == "" || f.Name == cmp.Or(call.Name, call.Creates))
}

func (f Fault) chooses(call Call) bool { return f.Only == nil || f.Only(call) }

// hitsOnArrival reports whether the fault acts on a call as it arrives. Only is asked last, since it may count what it chooses.
func (f Fault) hitsOnArrival(ctx context.Context, a *arrival) bool {
	if !f.names(a.Call) || a.DryRun && f.Times > 0 {
		return false
	}
	switch e := f.Effect; {
	case e.initializing:
		return a.needsWatchCache() && f.chooses(a.Call)
	case e.competitor != nil:
		return e.competitor.canBeat(ctx, a) && f.chooses(a.Call)
	default:
		return (e.status != 0 || e.interrupt != nil || e.version != "" && a.AnyVersion) && f.chooses(a.Call)
	}
}

// Effect is what a Fault does to a call. It comes from [Refuse], [Conflict], [DropReply], [Interrupt], [Delay], [Break], [Expire],
// [Initializing] or [Stale].
type Effect struct {
	status int
	// initializing gives a 429 the words of a watch cache.
	initializing bool
	competitor   *competitor
	interrupt    func()
	delay        time.Duration
	// ends closes the open watches, and expires closes them with 410 Gone.
	ends, expires bool
	version       string
	err           error
	// missed is that of the Injection.
	missed *atomic.Int64
}

// Refuse answers with a status from 400 to 599, as an apiserver does: a 403 is that of RBAC, a 429 that of priority and fairness, a 500
// a timeout of etcd, and a 503 that of an aggregated API that is down. The apiserver never sees the call, so it is not in the audit log.
//
// Refuse(409) answers any call, and changes no object. For a conflict that can really happen, use [Conflict].
func Refuse(status int) Effect {
	if status < http.StatusBadRequest || status > 599 {
		return Effect{err: fmt.Errorf("a refusal needs a status from 400 to 599, not %d", status)}
	}
	return Effect{status: status}
}

// Initializing answers with 429, as a watch cache that is initializing does. It hits watches and lists, except for a list with a limit
// and no selector, which etcd serves meanwhile.
func Initializing() Effect { return Effect{status: http.StatusTooManyRequests, initializing: true} }

// DropReply has the apiserver carry out the call, and then breaks off in place of answering.
func DropReply() Effect { return Interrupt(func() {}) }

// Interrupt is DropReply, but calls meanwhile before it breaks off: to kill the client just after a write, for example.
func Interrupt(meanwhile func()) Effect { return Effect{interrupt: meanwhile} }

// Delay holds back what watches deliver, those that are open already included, so that the client's cache lags by that
// long. Nothing is lost or reordered. It counts each delivery as a call.
func Delay(by time.Duration) Effect {
	if by <= 0 {
		return Effect{err: fmt.Errorf("a delay must be longer than zero, not %s", by)}
	}
	return Effect{delay: by}
}

// Break stops the open watches from delivering events. When the fault is lifted they are closed, and the client must ask again for what
// it has missed.
func Break() Effect { return Effect{ends: true} }

// Expire is Break, but the watches end with 410 Gone. So does each one that resumes them, until the client has read the objects anew.
func Expire() Effect { return Effect{ends: true, expires: true} }

// Stale answers lists with the objects as they were at a resource version, as an apiserver that lags would. It hits only a list that
// takes any version, as an informer's first may. Add a Delay, or the watch that follows brings the client up to date at once.
func Stale(resourceVersion string) Effect {
	if n, err := strconv.ParseUint(resourceVersion, 10, 64); err != nil || n == 0 {
		return Effect{err: fmt.Errorf("a stale view needs the resource version of an object, not %q", resourceVersion)}
	}
	return Effect{version: resourceVersion}
}

// Injection is a Fault that is in place.
type Injection struct {
	entry *proxy.Entry[Fault]
	// missed counts the hits of a Conflict whose competing write has failed.
	missed *atomic.Int64
}

var verbs = []string{"", "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// Inject puts a fault in place. Where several cover a call, the oldest that is not used up applies.
// A fault that could plainly never fire is an error.
func (p *Proxy) Inject(f Fault) (*Injection, error) {
	var err error
	switch e := f.Effect; {
	case e.err != nil:
		err = e.err
	case e.status == 0 && e.competitor == nil && e.interrupt == nil && e.delay == 0 && !e.ends && e.version == "":
		err = errors.New("it has no Effect")
	case !slices.Contains(verbs, f.Route.Verb):
		err = fmt.Errorf("the verb %q is none of %v", f.Route.Verb, verbs[1:])
	case e.delay > 0 && f.Route.Verb != "" && f.Route.Verb != "watch":
		err = fmt.Errorf("only a watch can be delayed, not %q", f.Route.Verb)
	case e.ends && f.Route.Verb != "" && f.Route.Verb != "watch":
		err = fmt.Errorf("only a watch can break or expire, not %q", f.Route.Verb)
	case e.version != "" && f.Route.Verb != "" && f.Route.Verb != "list":
		err = fmt.Errorf("only a list can be stale, not %q", f.Route.Verb)
	}
	injection := &Injection{missed: &atomic.Int64{}}
	f.Effect.missed = injection.missed
	if f.Effect.status == http.StatusForbidden {
		p.learnUser()
	}
	if err == nil {
		injection.entry, err = p.recorder.Faults.Inject(f, f.Times)
	}
	if err != nil {
		return nil, fmt.Errorf("injecting a fault: %w", err)
	}
	if f.Effect.ends {
		p.silence(injection.entry)
	}
	return injection, nil
}

// Fired is how many calls the fault has hit.
func (i *Injection) Fired() int { return i.entry.Fired() - int(i.missed.Load()) }

// Lift ends the fault, and lets go of what it holds back. It is safe to call twice.
func (i *Injection) Lift() { i.entry.Lift() }
