package env

import (
	"context"
	"fmt"
	"slices"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/plane/service"
	"github.com/telltale/telltale/internal/record"
)

// This file puts faults into the servers.

// CallEffect is what becomes of a call that a fault hits, on any server.
type CallEffect struct {
	// Status answers the call, and Body is then the text of a reply from outside the cluster.
	Status int
	Body   string
	// With no Status the call is carried out, and its reply is lost. Kill has the subject killed before it could have come.
	Kill bool
	// Meanwhile, on a server outside the cluster, is called before the reply is lost.
	Meanwhile func()
	// Compete has the apiserver answer for itself, after a competing write. Other servers answer with Status.
	Compete bool
	// Break, in place of all these, is for a service that is called over TCP.
	Break service.Break
	// Times is how many calls are hit. Zero means all, and only then are dry runs hit.
	Times int
}

// FailCalls has the calls of a fault's site go wrong, on whichever server gets them.
func (e *Env) FailCalls(f *Fault, effect CallEffect) error {
	hits := aim(f.Site, effect.Times, e.Secrets.Identifier)
	if !f.Call.Outside() {
		return e.injectAPI(f, f.Call.Verb, effect.Times, hits, func(p apiProxy) apiproxy.Effect {
			switch {
			case effect.Compete:
				return apiproxy.Conflict(e.Plane.Config)
			case effect.Status != 0:
				return apiproxy.Refuse(effect.Status)
			case effect.Kill:
				return apiproxy.Interrupt(func() { e.Subject.Kill(p.program) })
			}
			return apiproxy.DropReply()
		})
	}
	i := slices.IndexFunc(e.Servers.outside, func(server outsideServer) bool { return server.serves(f.Call.Service) })
	if i < 0 {
		return fmt.Errorf("the workload has no service %s", f.Call.Service)
	}
	return f.add(e.Servers.outside[i].inject(f.Call, effect, e.Servers.counting(f, hits)))
}

// InjectAPI puts an effect on the calls to the apiserver that have a verb, or with "" any, and are for the fault's resource. hits, if
// not nil, chooses among them, and leader election is then spared.
func (e *Env) InjectAPI(f *Fault, verb string, effect apiproxy.Effect, hits func(record.Request) bool) error {
	return e.injectAPI(f, verb, 0, hits, func(apiProxy) apiproxy.Effect { return effect })
}

// SilenceWatches is InjectAPI for an effect that silences the open watches until CutWatches or Lift ends them.
func (e *Env) SilenceWatches(f *Fault, effect apiproxy.Effect) error {
	before := len(f.injections)
	err := e.InjectAPI(f, "", effect, nil)
	f.silences = append(f.silences, f.injections[before:]...)
	if f.Hits() > 0 {
		e.Fire(f)
	}
	return err
}

func (e *Env) injectAPI(f *Fault, verb string, times int, hits func(record.Request) bool, effectFor func(apiProxy) apiproxy.Effect) error {
	baseline := e.Baseline // which a later step may replace while the proxies read it
	chosen := func(request record.Request) bool { return hits == nil || !baseline.Elects(request) && hits(request) }
	if f.Lag == 0 { // or else it is asked about what watches deliver, and not about calls
		chosen = e.Servers.counting(f, chosen)
	}
	for _, p := range e.Servers.proxies {
		err := f.add(p.Inject(apiproxy.Fault{
			Route: apiproxy.Route{Verb: verb, Resource: f.Call.Resource}, Namespace: f.Spec.Namespace, Name: f.Spec.Name,
			Effect: effectFor(p), Times: times, Only: func(c apiproxy.Call) bool { return chosen(apiRequest(c)) },
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

// counting returns hits, and has each call that it chooses put down to a fault.
func (s *Servers) counting(f *Fault, hits func(record.Request) bool) func(record.Request) bool {
	return func(request record.Request) bool {
		hit := hits(request)
		if hit {
			s.noteCause(f)
		}
		return hit
	}
}

func (f *Fault) add(injection Injection, err error) error {
	if err != nil {
		return fmt.Errorf("injecting the fault: %w", err)
	}
	f.injections = append(f.injections, injection)
	return nil
}

// RenewAPITokens gives each program a new API token, and returns a function that lets the old ones expire.
func (e *Env) RenewAPITokens(ctx context.Context) (expire func(), err error) {
	var old []func()
	for _, p := range e.Servers.proxies {
		token, err := p.program.NewToken(ctx)
		if err == nil {
			old = append(old, p.UseToken(token))
			err = p.program.RenewToken(ctx, token)
		}
		if err != nil {
			return nil, fmt.Errorf("renewing the token: %w", err)
		}
	}
	return func() {
		for _, expire := range old {
			expire()
		}
	}, nil
}
