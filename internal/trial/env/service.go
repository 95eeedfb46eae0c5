package env

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane/service"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/record/secret"
)

// serviceServer is one of the workload's services, behind its proxy.
type serviceServer struct {
	name    string
	proxy   *service.Proxy
	program *service.Program
	kill    func()
}

func (s *Servers) startService(ctx context.Context, name string, w *workload.File, clock *subjectClock) error {
	session := s.session
	learnSecrets(session.Secrets, w.Services[name])
	ctx, cancel := context.WithTimeout(ctx, session.Timing.Setup())
	defer cancel()
	program, err := service.Start(ctx, w.Services[name], session.Subject.Dir, func(p *supervise.Process) { clock.adoptService(name, p) })
	if err != nil {
		return fmt.Errorf("starting the service %s: %w", name, err)
	}
	session.Defer(func(context.Context) error { program.Stop(); return nil })
	var appliedNames []string
	for _, applied := range w.Apply {
		appliedNames = append(appliedNames, applied.GetName())
	}
	proxy, err := service.StartProxy(name, program.URL, appliedNames, session.Secrets)
	if err != nil {
		return fmt.Errorf("routing the service %s: %w", name, err)
	}
	session.Defer(func(context.Context) error { proxy.Close(); return nil })
	s.outside = append(s.outside, serviceServer{name, proxy, program, func() { session.Subject.Kill() }})
	s.Variables.Services[workload.ServiceVariable(name)] = proxy.URL
	for _, p := range session.Subject.Programs {
		p.Reach, p.Services = append(p.Reach, proxy.URL), s.Variables.Services
	}
	return nil
}

// learnSecrets notes the credentials that a service is started with.
func learnSecrets(secrets *secret.Redactor, s workload.Service) {
	for _, args := range slices.Concat(s.Setup, [][]string{s.Command}) {
		secrets.Arguments(args)
	}
	for name, value := range s.Env {
		secrets.Setting(name, value)
	}
	for _, name := range s.PassEnv {
		secrets.Passed(name, os.Getenv(name))
	}
}

func (s serviceServer) serves(service string) bool { return service == s.name }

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

func (s serviceServer) err() error {
	if err := s.program.Err(); err != nil {
		return fmt.Errorf("running the service %s: %w", s.name, err)
	}
	return nil
}

func (s serviceServer) requests() (all []seenRequest) {
	for _, c := range s.proxy.Calls() {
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
