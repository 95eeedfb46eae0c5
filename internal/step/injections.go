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

var statuses = map[record.Fault]int{
	record.Refused: http.StatusForbidden, record.Failing: http.StatusInternalServerError,
	record.Throttled: http.StatusTooManyRequests, record.Conflict: http.StatusConflict,
}

func (s *servers) add(i injection, err error) {
	s.scene.Must(err, "injecting the fault")
	s.injections = append(s.injections, i)
}

// inject puts a trial's fault in place.
func (s *servers) inject(t record.Trial, b *judge.Baseline) {
	aims := aim(t, s.scene.Secrets.String)
	s.scene.Fault("from now on: %s", t.Sentence())
	switch outside, isService := s.services[t.Call.Service]; {
	case t.Fault.Cuts():
		s.silence(t.Fault)
	case isService:
		f := service.Fault{Status: statuses[t.Fault], Only: func(r record.Request) bool { return r.Call == t.Call && aims(r) }}
		if t.Fault == record.LostReply {
			f.Meanwhile = func() {}
		} else if t.Fault == record.Killed {
			f.Meanwhile = func() { s.scene.Subject.Kill() }
		}
		s.add(outside.Faults.Inject(f, 0))
	case t.Call.Outside():
		s.add(s.cloud.Inject(s.cloudFault(t, aims)))
	default:
		for _, p := range s.proxies {
			s.injectAPI(p, t, b, aims)
		}
	}
}

func (s *servers) cloudFault(t record.Trial, aims func(record.Request) bool) openstack.Fault {
	effect := openstack.Refuse(statuses[t.Fault])
	switch t.Fault {
	case record.LostReply:
		effect = openstack.DropReply()
	case record.Killed: // the cloud cannot tell who calls
		effect = openstack.Interrupt(func() { s.scene.Subject.Kill() })
	case record.TokenExpired:
		return openstack.Fault{Project: s.project, Times: 1, Effect: openstack.ExpireToken(), Only: func(c openstack.Call) bool { return cloudRequest(c).Service != record.Identity }}
	}
	route := openstack.Route{Service: openstack.Service(t.Call.Service), Method: t.Call.Verb, Path: t.Call.Resource}
	return openstack.Fault{Route: route, Effect: effect, Only: func(c openstack.Call) bool { return aims(cloudRequest(c)) }}
}

func (s *servers) injectAPI(p proxy, t record.Trial, b *judge.Baseline, aims func(record.Request) bool) {
	effect := apiproxy.Refuse(statuses[t.Fault])
	switch t.Fault {
	case record.LostReply:
		effect = apiproxy.DropReply()
	case record.Killed:
		effect = apiproxy.Interrupt(func() { s.scene.Subject.Kill(p.program) })
	case record.Delayed:
		effect = apiproxy.Delay(b.LagOf(t))
	}
	s.add(p.Inject(apiproxy.Fault{Route: apiproxy.Route{Verb: t.Call.Verb, Resource: t.Call.Resource}, Effect: effect, Only: func(c apiproxy.Call) bool {
		return !b.Elects(apiRequest(c)) && aims(apiRequest(c))
	}}))
	if t.Call.Verb == "watch" && t.Fault.Lasting() {
		// An informer that may not watch falls back on lists. A missing permission takes both away.
		s.add(p.Inject(apiproxy.Fault{Route: apiproxy.Route{Verb: "list", Resource: t.Call.Resource}, Effect: effect}))
	}
}

// silence has all open watches go silent. A watch cache that is initializing also turns lists and watches away.
func (s *servers) silence(fault record.Fault) {
	effect := apiproxy.Expire()
	if fault == record.Broken {
		effect = apiproxy.Break()
	}
	for _, p := range s.proxies {
		s.add(p.Inject(apiproxy.Fault{Effect: effect}))
		if s.silences = append(s.silences, s.injections[len(s.injections)-1]); fault == record.Initializing {
			s.add(p.Inject(apiproxy.Fault{Effect: apiproxy.Refuse(http.StatusTooManyRequests), Only: func(c apiproxy.Call) bool { return apiRequest(c).Follows() }}))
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
