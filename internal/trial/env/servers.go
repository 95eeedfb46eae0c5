package env

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/service"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/subject"
)

// Servers are what the subject calls, and where a fault on a call is put: a proxy of the apiserver for each of its programs, and
// the servers outside the cluster.
type Servers struct {
	// Variables lead to the servers outside.
	Variables workload.Variables
	// Cloud is nil unless the workload uses the fake OpenStack.
	Cloud *Cloud

	session *stage.Session
	proxies []apiProxy
	outside []outsideServer
	// programs are those of the workload's services, by name.
	programs map[string]*service.Program
	// cluster leads from the addresses of pods to the services that stand for them.
	cluster *service.Cluster
	// commands is the proxy through which the commands of steps reach the apiserver, once one has run.
	commands *apiproxy.Proxy
	// guard is nil on a cluster that is thrown away.
	guard *guard

	mu sync.Mutex
	// causes says, in order of time, which fault has last been injected or has last hit a call.
	causes []cause
}

// apiProxy stands before the apiserver for one program, whose account it uses.
type apiProxy struct {
	*apiproxy.Proxy
	program *subject.Program
}

// outsideServer is one of the workload's services, or the fake OpenStack.
type outsideServer interface {
	// serves reports whether the calls of a service go to it.
	serves(service string) bool
	inject(call record.Call, effect CallEffect, hits func(record.Request) bool) (Injection, error)
	requests() []seenRequest
	countCalls() int
	// versions are those of the resources that it holds. at and identifier turn a time and a name into what a record has.
	versions(at func(time.Time) record.Time, identifier func(string) string) []record.Version
	evidence() []evidence.Entry
	// err says so if it has ended.
	err() error
}

// seenRequest is a request with its time on the wall clock.
type seenRequest struct {
	record.Request
	seen time.Time
}

type cause struct {
	since time.Time
	fault *Fault
}

func startServers(ctx context.Context, session *stage.Session, w *workload.File, clock *subjectClock) (*Servers, error) {
	s := &Servers{session: session, Variables: workload.Variables{Services: map[string]string{}}}
	if !session.Plane.Has(plane.Disposable) {
		s.guard = newGuard(session)
	}
	for _, program := range session.Subject.Programs {
		if program.Config == nil { // it is an apiserver, or deployed already
			continue
		}
		p, err := s.startAPIProxy(program.Config, program.User)
		if err != nil {
			return nil, fmt.Errorf("routing the subject: %w", err)
		}
		if program.File.Deployed() { // a program in a pod may read its token, or have it reviewed
			p.UseToken(program.Config.BearerToken)
		}
		s.proxies, program.Config = append(s.proxies, apiProxy{p, program}), p.RESTConfig()
		session.Secrets.Name("api-token", program.Config.BearerToken)
	}
	if err := s.startServices(ctx, w, clock); err != nil {
		return nil, err
	}
	if w.Cloud {
		return s, s.startCloud()
	}
	return s, nil
}

func (s *Servers) startAPIProxy(config *rest.Config, user string) (*apiproxy.Proxy, error) {
	p, err := apiproxy.Start(config)
	if err != nil {
		return nil, err
	}
	s.session.Defer(func(context.Context) error { p.Close(); return nil })
	p.SetUser(user)
	if s.guard != nil {
		err = s.guard.protect(p)
	}
	return p, err
}

// SeesCalls reports whether the subject's calls to the apiserver pass through us. They do if telltale starts a controller.
func (s *Servers) SeesCalls() bool { return len(s.proxies) > 0 }

// CommandConfig returns an administrator's config for the command of a step. What the command creates is removed with the rest.
func (s *Servers) CommandConfig() (_ *rest.Config, err error) {
	if s.commands == nil {
		s.commands, err = s.startAPIProxy(s.session.Plane.Config, "")
		if err != nil {
			return nil, err
		}
		s.session.Secrets.Add(s.commands.RESTConfig().BearerToken)
	}
	return s.commands.RESTConfig(), nil
}

// apiCalls returns those of the subject and of the steps' commands.
func (s *Servers) apiCalls() (all []apiproxy.Call) {
	for _, p := range s.proxies {
		all = append(all, p.Calls()...)
	}
	if s.commands != nil {
		all = append(all, s.commands.Calls()...)
	}
	return all
}

func (s *Servers) commandRequests() (all []record.Request) {
	if s.commands != nil {
		for _, c := range s.commands.Calls() {
			all = append(all, apiRequest(c))
		}
	}
	return all
}

// Check returns an error if a service has ended, or a call has reached for somebody else's object.
func (s *Servers) Check() error {
	if s.guard != nil && s.guard.err() != nil {
		return fmt.Errorf("protecting the cluster: %w", s.guard.err())
	}
	for _, server := range s.outside {
		if err := server.err(); err != nil {
			return err
		}
	}
	return nil
}

// requests returns the subject's calls so far. The proxies have those that never reach the audit log as well.
func (s *Servers) requests() (all []seenRequest) {
	for _, p := range s.proxies {
		calls := p.Calls()
		all = slices.Grow(all, len(calls))
		for _, c := range calls {
			request := apiRequest(c)
			request.Program, request.Denied = p.program.Name(), request.OnResource() && byRBAC.MatchString(c.Forbidden)
			all = append(all, seenRequest{request, c.Time})
		}
	}
	for _, server := range s.outside {
		all = append(all, server.requests()...)
	}
	return all
}

// noteCause says that the calls which are hit from now on are hit by a fault. Any goroutine may call it.
func (s *Servers) noteCause(f *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.causes) == 0 || s.causes[len(s.causes)-1].fault != f {
		s.causes = append(s.causes, cause{time.Now(), f})
	}
}

// causeOf returns the fault that has hit a request, or nil. An expired token or watch makes calls fail without a word to noteCause, so
// such a call belongs to the latest fault that gives its status.
func (s *Servers) causeOf(request seenRequest) *Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	expired := !request.Outside() && (request.Status == http.StatusUnauthorized || request.Status == http.StatusGone)
	earlier := s.causes[:sort.Search(len(s.causes), func(i int) bool { return s.causes[i].since.After(request.seen) })]
	for _, c := range slices.Backward(earlier) {
		if !expired || c.fault.Status == request.Status || c.fault.LaterStatus == request.Status {
			return c.fault
		}
	}
	return nil
}
