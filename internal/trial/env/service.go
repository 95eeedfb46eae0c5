package env

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane/service"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/record/secret"
	"github.com/telltale/telltale/internal/stage"
)

// runningService is the program of one of the workload's services.
type runningService struct {
	name    string
	program *service.Program
}

// serviceServer is one that is called over HTTP, behind its proxy.
type serviceServer struct {
	runningService
	proxy *service.Proxy
	kill  func()
}

// startServices starts the workload's services, and leads the subject to them.
func (s *Servers) startServices(ctx context.Context, w *workload.File, clock *subjectClock) error {
	session := s.session
	s.cluster, s.programs = &service.Cluster{Plane: session.Plane}, map[string]*service.Program{}
	for _, name := range w.Services.Names() {
		if w.Services[name].Pods != nil && !session.Subject.File.Isolated {
			return fmt.Errorf("the service %s stands for pods, which only a subject with private namespaces can call: it needs install, image or inCluster, on envtest and Linux", name)
		}
		program, err := startService(ctx, session, w.Services[name], func(p *supervise.Process) { clock.adoptService(name, p) })
		if err != nil {
			return fmt.Errorf("starting the service %s: %w", name, err)
		}
		s.programs[name] = program
		address, err := s.routeService(runningService{name, program}, w)
		if err != nil {
			return fmt.Errorf("routing the service %s: %w", name, err)
		}
		s.Variables.Services[workload.ServiceVariable(name)] = address
		for _, p := range session.Subject.Programs {
			p.Reach, p.Services = append(p.Reach, address), s.Variables.Services
			if len(s.cluster.Backends) > 0 {
				p.Cluster = s.cluster
			}
		}
	}
	return nil
}

// reviewerRules let a service find out whose token it has been shown.
var reviewerRules = []rbacv1.PolicyRule{
	{Verbs: []string{"create"}, APIGroups: []string{"authentication.k8s.io"}, Resources: []string{"tokenreviews"}},
	{Verbs: []string{"create"}, APIGroups: []string{"authorization.k8s.io"}, Resources: []string{"subjectaccessreviews"}},
	{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"serviceaccounts", "namespaces"}},
}

func startService(ctx context.Context, session *stage.Session, template workload.Service, answers func(*supervise.Process)) (*service.Program, error) {
	learnSecrets(session.Secrets, template)
	ctx, cancel := context.WithTimeout(ctx, session.Timing.Setup())
	defer cancel()
	var api *rest.Config
	if slices.ContainsFunc(template.Uses(), func(name string) bool { return strings.HasPrefix(name, "APISERVER_") }) {
		account, err := session.Client.NewAccount(ctx, session.Name("service"), reviewerRules)
		if err != nil {
			return nil, err
		}
		api = account.Config
		session.Secrets.Add(api.BearerToken)
	}
	program, err := service.Start(ctx, template, session.Subject.Dir, api, answers)
	if err == nil {
		session.Defer(func(context.Context) error { program.Stop(); return nil })
	}
	return program, err
}

// routeService puts a proxy before a service, and returns the service's URL with the address of that.
func (s *Servers) routeService(running runningService, w *workload.File) (string, error) {
	template, address := w.Services[running.name], *running.program.URL
	if !template.OverTCP() {
		var appliedNames []string
		for _, applied := range w.Apply {
			appliedNames = append(appliedNames, applied.GetName())
		}
		proxy, err := service.StartProxy(running.name, address.String(), appliedNames, s.session.Secrets)
		if err != nil {
			return "", err
		}
		s.session.Defer(func(context.Context) error { proxy.Close(); return nil })
		s.outside = append(s.outside, serviceServer{running, proxy, func() { s.session.Subject.Kill() }})
		if template.Pods == nil {
			return proxy.URL, nil
		}
		address.Host = proxy.Address
	}
	// Before an HTTP proxy, this one only carries the connections to pods, and nothing reads its record.
	carrier, err := s.startTCPProxy(running.name, address.Host)
	if err != nil {
		return "", err
	}
	if template.Pods != nil {
		s.cluster.Backends = append(s.cluster.Backends, service.Backend{ServedPods: *template.Pods, Proxy: carrier})
	}
	if template.OverTCP() {
		s.outside, address.Host = append(s.outside, tcpServer{running, carrier}), carrier.Address
	}
	return address.String(), nil
}

// ChangeService makes a step of the workload's update that changes what a service holds.
func (s *Servers) ChangeService(ctx context.Context, c workload.ServiceChange) error {
	s.session.Secrets.Arguments(c.Run)
	for name, value := range c.Headers {
		s.session.Secrets.Setting(name, value)
	}
	ctx, cancel := context.WithTimeout(ctx, s.session.Timing.Setup())
	defer cancel()
	return s.programs[c.Service].Change(ctx, c)
}

// learnSecrets notes the credentials that a service is started with.
func learnSecrets(secrets *secret.Redactor, s workload.Service) {
	for _, args := range slices.Concat(s.Setup, [][]string{s.Command}) {
		secrets.Arguments(args)
	}
	secrets.Setting("url", s.URL)
	for name, value := range s.Env {
		secrets.Setting(name, value)
	}
	for _, name := range s.PassEnv {
		secrets.Passed(name, os.Getenv(name))
	}
}

func (s runningService) serves(service string) bool { return service == s.name }

func (s serviceServer) inject(call record.Call, effect CallEffect, hits func(record.Request) bool) (Injection, error) {
	f := service.Fault{Status: effect.Status, Body: effect.Body, Only: func(r record.Request) bool { return call.Covers(r.Call) && hits(r) }}
	switch {
	case effect.Meanwhile != nil:
		f.Meanwhile = effect.Meanwhile
	case effect.Kill:
		f.Meanwhile = s.kill
	case effect.Status == 0:
		f.Meanwhile = func() {}
	}
	return s.proxy.Faults.Inject(f, 0)
}

func (s serviceServer) countCalls() int { return s.proxy.Begun() }

func (s runningService) err() error {
	if err := s.program.Err(); err != nil {
		return fmt.Errorf("running the service %s: %w", s.name, err)
	}
	return nil
}

func (s serviceServer) requests() []seenRequest { return seenOf(s.proxy.Calls()) }

func seenOf(calls []service.Call) (all []seenRequest) {
	for _, c := range calls {
		all = append(all, seenRequest{c.Request, c.Time})
	}
	return all
}

func (s serviceServer) evidence() (entries []evidence.Entry) {
	for _, c := range s.proxy.Calls() {
		raw := exchange{requestLine{c.Service, c.Verb, c.Target, ""}, reply{c.Status, c.Injected, c.Injected && c.Body == "", body(c.Body)}}
		summary := fmt.Sprintf("%s %s %s -> %d", c.Service, c.Verb, c.Target, c.Status)
		entries = append(entries, callEntry(evidence.Entry{Time: c.Time, Lane: evidence.Cloud, Summary: summary, Raw: evidence.Raw(raw)}, c.Status, c.Injected))
	}
	return entries
}

// versions infers what the service holds: a resource comes with a reply that gives its id, and goes when that is deleted.
func (s serviceServer) versions(at func(time.Time) record.Time, identifier func(string) string) (versions []record.Version) {
	present := map[types.UID]record.Ref{}
	for _, c := range s.proxy.Calls() {
		target, _, _ := strings.Cut(c.Target, "?")
		made, named := types.UID(identifier(c.Service+path.Join(target, c.Made))), types.UID(identifier(c.Service+path.Clean(target)))
		if ref, exists := present[named]; exists && c.Effect && c.Removes() {
			versions = append(versions, record.Version{At: at(c.Time), Ref: ref, Inferred: true, Gone: true})
			delete(present, named)
		} else if _, exists := present[made]; c.Made != "" && !exists {
			present[made] = record.Ref{Kind: c.Service + " " + strings.Trim(c.Resource, "/"), UID: made}
			versions = append(versions, record.Version{At: at(c.Time), Ref: present[made], Inferred: true})
		}
	}
	return versions
}
