package step

import (
	"net/http"
	"slices"
	"time"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/plane/service"
	"github.com/telltale/telltale/internal/record"
)

// This file puts faults into the servers.

// injection is a fault that is in place in any server.
type injection interface {
	Fired() int
	Lift()
}

func (s *servers) add(i injection, err error) {
	s.scene.Must(err, "injecting the fault")
	s.injections = append(s.injections, i)
}

// hazard is a fault as the servers take it: a trial's, with the details that a scenario can choose.
type hazard struct {
	record.Trial
	status, times         int
	lag                   time.Duration
	namespace, name, body string
}

func hazardOf(t record.Trial, b *judge.Baseline) hazard {
	return hazard{Trial: t, status: t.Fault.Status(), lag: b.LagOf(t)}
}

// inject puts a fault in place.
func (s *servers) inject(h hazard, b *judge.Baseline) {
	aims := aim(h.Trial, h.times, s.scene.Secrets.Identifier)
	switch outside, isService := s.services[h.Call.Service]; {
	case h.Fault.Cuts():
		s.silence(h)
	case isService:
		f := service.Fault{Status: h.status, Body: h.body, Only: func(r record.Request) bool { return h.Call.Covers(r.Call) && aims(r) }}
		switch h.Fault {
		case record.LostReply:
			f.Meanwhile = func() {}
		case record.Killed:
			f.Meanwhile = func() { s.scene.Subject.Kill() }
		}
		s.add(outside.Faults.Inject(f, 0))
	case h.Call.Outside():
		s.add(s.cloud.Inject(s.cloudFault(h, aims)))
	default:
		for _, p := range s.proxies {
			s.injectAPI(p, h, b, aims)
		}
	}
}

func (s *servers) cloudFault(h hazard, aims func(record.Request) bool) openstack.Fault {
	effect := openstack.Refuse(h.status)
	switch {
	case h.body != "":
		effect = openstack.Respond(h.status, service.Fault{Body: h.body}.ContentType(), h.body)
	case h.Fault == record.LostReply:
		effect = openstack.DropReply()
	case h.Fault == record.Killed: // the cloud cannot tell who calls
		effect = openstack.Interrupt(func() { s.scene.Subject.Kill() })
	case h.Fault == record.TokenExpired:
		return openstack.Fault{Project: s.project, Times: 1, Effect: openstack.ExpireToken(), Only: func(c openstack.Call) bool { return cloudRequest(c).Service != record.Identity }}
	}
	route := openstack.Route{Service: openstack.Service(h.Call.Service), Method: h.Call.Verb, Path: h.Call.Resource}
	return openstack.Fault{Route: route, Effect: effect, Only: func(c openstack.Call) bool { return aims(cloudRequest(c)) }}
}

// onAPI is the hazard's reach on the apiserver, for a verb.
func (h hazard) onAPI(verb string, effect apiproxy.Effect, only func(apiproxy.Call) bool) apiproxy.Fault {
	return apiproxy.Fault{Route: apiproxy.Route{Verb: verb, Resource: h.Call.Resource}, Namespace: h.namespace, Name: h.name, Effect: effect, Only: only}
}

func (s *servers) injectAPI(p proxy, h hazard, b *judge.Baseline, aims func(record.Request) bool) {
	effect := apiproxy.Refuse(h.status)
	switch h.Fault {
	case record.LostReply:
		effect = apiproxy.DropReply()
	case record.Killed:
		effect = apiproxy.Interrupt(func() { s.scene.Subject.Kill(p.program) })
	case record.Delayed:
		effect = apiproxy.Delay(h.lag)
	}
	s.add(p.Inject(h.onAPI(h.Call.Verb, effect, func(c apiproxy.Call) bool { return !b.Elects(apiRequest(c)) && aims(apiRequest(c)) })))
	if h.Call.Verb == "watch" && h.Fault.Lasting() && h.times == 0 {
		// An informer that may not watch falls back on lists. A missing permission takes both away.
		s.add(p.Inject(h.onAPI("list", effect, nil)))
	}
}

// silence has the open watches go silent. A watch cache that is initializing also turns lists and watches away.
func (s *servers) silence(h hazard) {
	effect := apiproxy.Expire()
	if h.Fault == record.Broken {
		effect = apiproxy.Break()
	}
	for _, p := range s.proxies {
		s.add(p.Inject(h.onAPI("", effect, nil)))
		if s.silences = append(s.silences, s.injections[len(s.injections)-1]); h.Fault == record.Initializing {
			s.add(p.Inject(h.onAPI("", apiproxy.Refuse(http.StatusTooManyRequests), func(c apiproxy.Call) bool { return apiRequest(c).Follows() })))
		}
	}
}

// cut ends the watches that are silent.
func (s *servers) cut() {
	s.scene.Fault("the watches end")
	for _, i := range s.silences {
		i.Lift()
	}
}

// backdate has a resource look as it did at a version, to whoever takes any version, until the fault is lifted.
func (s *servers) backdate(resource, version string) {
	s.scene.Fault("from now on: the view of %s is that of the resource version %s", resource, version)
	for _, p := range s.proxies {
		s.add(p.Inject(apiproxy.Fault{Route: apiproxy.Route{Verb: "list", Resource: resource}, Effect: apiproxy.Stale(version)}))
		s.add(p.Inject(apiproxy.Fault{Route: apiproxy.Route{Verb: "watch", Resource: resource}, Effect: apiproxy.Delay(time.Hour)}))
	}
}

// renewTokens gives each program a new API token, and returns a function that lets the old ones expire.
func (s *servers) renewTokens() (expire func()) {
	s.scene.Fault("the API token is renewed")
	var old []func()
	for _, p := range s.proxies {
		token, expire := p.RenewToken()
		s.scene.Secrets.Name("api-token", token)
		s.scene.Must(p.program.RenewToken(s.scene.Ctx, token), "renewing the token")
		old = append(old, expire)
	}
	return func() {
		for _, expire := range old {
			expire()
		}
	}
}

func (s *servers) fired() bool {
	return slices.ContainsFunc(s.injections, func(i injection) bool { return i.Fired() > 0 })
}

func (s *servers) lift() {
	for _, i := range s.injections {
		i.Lift()
	}
	s.lifted = true
	s.scene.Fault("the fault is lifted")
}
