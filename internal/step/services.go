package step

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane/service"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/secret"
)

// outside is one of the workload's services, behind its proxy.
type outside struct {
	*service.Proxy
	program *service.Program
}

func (s *servers) startServices(w *workload.File) {
	scene := s.scene
	s.services, s.variables.Services = map[string]outside{}, map[string]string{}
	var names []string
	for _, applied := range w.Apply {
		names = append(names, applied.GetName())
	}
	for _, name := range w.Services.Names() {
		learnSecrets(scene.Secrets, w.Services[name])
		ctx, cancel := context.WithTimeout(scene.Ctx, scene.Timing.Setup())
		program, err := service.Start(ctx, w.Services[name], scene.Subject.Dir)
		cancel()
		scene.Must(err, "starting the service "+name)
		scene.Defer(func(context.Context) error { program.Stop(); return nil })
		proxy, err := service.StartProxy(name, program.URL, names, scene.Secrets)
		scene.Must(err, "routing the service "+name)
		scene.Defer(func(context.Context) error { proxy.Close(); return nil })
		s.services[name], s.variables.Services[workload.ServiceVariable(name)] = outside{proxy, program}, proxy.URL
		for _, p := range scene.Subject.Programs {
			p.Reach, p.Services = append(p.Reach, proxy.URL), s.variables.Services
		}
	}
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

// check ends the trial if a service has ended, or the subject has reached for somebody else's object.
func (s *servers) check() {
	if s.guard != nil {
		s.scene.Must(s.guard.err(), "protecting the cluster")
	}
	for name, service := range s.services {
		s.scene.Must(service.program.Err(), "running the service "+name)
	}
}

func (s *servers) serviceCalls() (calls []service.Call) {
	for _, service := range s.services {
		calls = append(calls, service.Calls()...)
	}
	slices.SortStableFunc(calls, func(a, b service.Call) int { return a.Time.Compare(b.Time) })
	return calls
}

// inferred returns the versions of what the services hold: a resource comes with a reply that gives its id, and goes when that is deleted.
func inferred(calls []service.Call, at func(time.Time) record.Time, mark func(string) string) (versions []record.Version) {
	present := map[types.UID]record.Ref{}
	for _, c := range calls {
		target, _, _ := strings.Cut(c.Target, "?")
		made, named := types.UID(mark(c.Service+path.Join(target, c.Made))), types.UID(mark(c.Service+path.Clean(target)))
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
