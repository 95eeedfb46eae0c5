package step

import (
	"context"
	"crypto/rand"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/spec"
	"github.com/telltale/telltale/internal/subject"
)

// servers are what the subject calls, and where a fault is put: the API proxy, the services and, if the workload uses it, the cloud.
type servers struct {
	scene      *spec.Scene
	proxies    []proxy
	cloud      *openstack.Server
	project    *openstack.Project
	services   map[string]outside
	variables  workload.Variables
	injections []injection
	// silences are those of the injections that have silenced watches.
	silences []injection
	lifted   bool
	// guard is nil on a cluster that is thrown away.
	guard *guard
}

// proxy stands before the apiserver for one program, whose account it uses.
type proxy struct {
	*apiproxy.Proxy
	program *subject.Program
}

func startServers(scene *spec.Scene, w *workload.File) *servers {
	s := &servers{scene: scene}
	for _, program := range scene.Subject.Programs {
		if program.Config == nil { // it is an apiserver, or deployed already
			continue
		}
		p, err := apiproxy.Start(program.Config)
		scene.Must(err, "routing the subject")
		scene.Defer(func(context.Context) error { p.Close(); return nil })
		s.proxies, program.Config = append(s.proxies, proxy{p, program}), p.RESTConfig()
		scene.Secrets.Name("api-token", program.Config.BearerToken)
	}
	if !scene.Plane.Has(plane.Disposable) {
		s.guard = startGuard(scene, s.proxies)
	}
	if w.Cloud {
		s.startCloud()
	}
	s.startServices(w)
	return s
}

func (s *servers) startCloud() {
	var err error
	scene := s.scene
	s.cloud, err = openstack.Start(openstack.Options{})
	scene.Must(err, "preparing the cloud")
	scene.Defer(func(context.Context) error { s.cloud.Close(); return nil })
	s.variables = workload.Variables{
		AuthURL: s.cloud.AuthURL(), Domain: openstack.Domain, Region: openstack.Region,
		Project: "telltale-project", Username: "telltale-user", Password: rand.Text(), ExternalNetwork: "telltale-pool",
	}
	scene.Secrets.Name("cloud-password", s.variables.Password)
	for _, program := range scene.Subject.Programs {
		program.Reach = []string{s.variables.AuthURL}
	}
	s.project = s.cloud.AddProject(s.variables.Project)
	s.project.AddUser(s.variables.Username, s.variables.Password)
	s.cloud.AddExternalNetwork(s.variables.ExternalNetwork)
}

// cloudCalls also has the tokens that the cloud has given out so far kept secret.
func (s *servers) cloudCalls() []openstack.Call {
	if s.cloud == nil {
		return nil
	}
	for _, value := range s.cloud.Secrets() {
		s.scene.Secrets.Name("cloud-token", value)
	}
	return s.cloud.Calls()
}
