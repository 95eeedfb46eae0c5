package apiproxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/telltale/telltale/internal/proxy"
)

// Fault says which calls go wrong, and how.
type Fault struct {
	// Route limits the fault to the calls that it covers. The zero Route covers all.
	Route Route
	// Times is how many calls are hit. Zero means all, until the fault is lifted.
	Times  int
	Effect Effect
	// Only, if set, chooses among the calls that Route covers. It gets one call at a time. It may block, and must not call the Proxy.
	// For what a watch delivers, the Call has only the Route, the Namespace and the Name.
	Only func(Call) bool
	// Namespace and Name, if set, limit the fault to the calls for such objects. A create is matched by the name in its body. A list or
	// a watch is hit only if it asks for that namespace, or selects that name.
	Namespace, Name string
}

func (f Fault) covers(call Call) bool {
	return f.Route.Covers(call.Route) && cmp.Or(f.Namespace, call.Namespace) == call.Namespace &&
		(f.Name == "" || f.Name == cmp.Or(call.Name, call.Creates)) && (f.Only == nil || f.Only(call))
}

// Effect is what a Fault does to a call. It comes from [Refuse], [DropReply], [Interrupt], [Delay], [Break], [Expire] or [Stale].
type Effect struct {
	status    int
	interrupt func()
	delay     time.Duration
	// ends closes the open watches, and expires closes them with 410 Gone.
	ends, expires bool
	version       string
	err           error
}

// appliesOnArrival reports whether the effect acts on this call when it arrives. The other effects act on open watches.
func (e Effect) appliesOnArrival(call Call) bool {
	return e.status != 0 || e.interrupt != nil || e.version != "" && call.AnyVersion
}

// Refuse answers with a status from 400 to 599 and a Status object as the apiserver's. A 429 asks for a retry after one
// second. The apiserver never sees the call, so it is not in the audit log.
func Refuse(status int) Effect {
	if status < http.StatusBadRequest || status > 599 {
		return Effect{err: fmt.Errorf("a refusal needs a status from 400 to 599, not %d", status)}
	}
	return Effect{status: status}
}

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
type Injection struct{ entry *proxy.Entry[Fault] }

var verbs = []string{"", "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// Inject puts a fault in place. Where several cover a call, the oldest that is not used up applies.
// A fault that could plainly never fire is an error.
func (p *Proxy) Inject(f Fault) (*Injection, error) {
	var err error
	switch e := f.Effect; {
	case e.err != nil:
		err = e.err
	case e.status == 0 && e.interrupt == nil && e.delay == 0 && !e.ends && e.version == "":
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
	injection := &Injection{}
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
func (i *Injection) Fired() int { return i.entry.Fired() }

// Lift ends the fault, and lets go of what it holds back. It is safe to call twice.
func (i *Injection) Lift() { i.entry.Lift() }

func refusal(status int, info *request.RequestInfo) *apierrors.StatusError {
	resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
	switch status {
	case http.StatusUnauthorized:
		return apierrors.NewUnauthorized("Unauthorized")
	case http.StatusForbidden:
		return apierrors.NewForbidden(resource, info.Name, fmt.Errorf("the user cannot %s this resource", info.Verb))
	case http.StatusConflict:
		return apierrors.NewConflict(resource, info.Name,
			errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	case http.StatusTooManyRequests:
		return apierrors.NewTooManyRequests("Too many requests, please try again later.", 1)
	case http.StatusInternalServerError:
		return apierrors.NewInternalError(errors.New("etcdserver: request timed out"))
	}
	return apierrors.NewGenericServerResponse(status, info.Verb, resource, info.Name, http.StatusText(status), 0, false)
}

func statusOf(err *apierrors.StatusError) metav1.Status {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	return status
}

// statusReply answers with an error as the apiserver does.
func statusReply(err *apierrors.StatusError) proxy.Action {
	body, _ := json.Marshal(statusOf(err))
	return proxy.Reply(int(err.Status().Code), "application/json", append(body, '\n'))
}
