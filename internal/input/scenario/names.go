package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/record"
)

// Names are what a scenario may refer to, which depends on its subject.
type Names struct {
	// Resources has the kind of each resource, as a call names that.
	Resources map[string]string
	// Open is set for a cluster that may have others, which must then be named with their group.
	Open bool
	// Rules are those that the variable violations can have.
	Rules []string
	// Cloud has the calls that the fake OpenStack serves.
	Cloud []record.Call
	// APIServer is set for a subject that is one, and InCluster for one that runs as in a pod.
	APIServer, InCluster bool
}

var subresources = []string{
	"status", "scale", "finalize", "eviction", "binding", "exec", "attach", "portforward", "proxy", "log", "token", "approval", "ephemeralcontainers", "resize",
}

// Resolve checks the names in a file, and gives each resource its group. It adds to Follow the resources of the kinds that steps and conditions name.
func (f *File) Resolve(n Names) (err error) {
	for i := range f.Follow {
		err = errors.Join(err, n.resource(&f.Follow[i], false, place{f, []string{"follow", fmt.Sprint(i)}}))
	}
	for _, o := range f.Given {
		err = errors.Join(err, n.kind(o.GetKind(), place{f, []string{"given"}}))
	}
	for i, r := range f.Requirements {
		for j := range r.Steps {
			step := &r.Steps[j]
			err = errors.Join(err, n.step(step, f.placeOf(i).at("steps", fmt.Sprint(j), step.Key)))
		}
		if n.APIServer && r.Reads("calls", "told", "effects", "violations") {
			err = errors.Join(err, f.placeOf(i).errorf("calls, told, effects and violations are about a controller, and the subject is an apiserver"))
		}
	}
	return err
}

func (n Names) step(step *Step, here place) (err error) {
	for _, o := range step.Objects {
		err = errors.Join(err, n.kind(o.GetKind(), here))
	}
	switch named := step.Of + Pattern(step.Delete); {
	case named.Valid():
		return n.follow(named.Kind(), here)
	case step.Expression() != "":
		return n.condition(step, here)
	case step.Watch != "":
		return n.resource(&step.Watch, false, here)
	case n.APIServer && (step.Subject != "" || step.Fault != nil && step.Fault.Effect != record.HeldCache):
		return here.errorf("this step is for a controller, and the subject is an apiserver, whose fault is %s", record.HeldCache)
	case step.Fault != nil:
		return n.fault(step.Fault, here)
	}
	return err
}

func (n Names) fault(f *Fault, here place) error {
	switch _, service := here.file.Services[f.Service]; {
	case f.Effect == record.TokenExpired && (service || f.Service == "" && !n.InCluster):
		return here.errorf("a token expires only on the fake OpenStack, with service: %s, or for a subject with install or inCluster", record.Identity)
	case service, f.Service+f.Resource == "":
		return nil
	case f.Service == "":
		return n.resource(&f.Resource, f.Effect == "" || f.Effect.Once(), here.at("resource"))
	}
	services, calls := here.file.Services.Names(), []string(nil)
	for _, call := range n.Cloud {
		if services = append(services, call.Service); call.Service == f.Service {
			calls = append(calls, call.String())
		}
	}
	switch {
	case len(calls) == 0:
		return here.at("service").errorf("%s", yamlfile.Unknown("service", f.Service, services))
	case !here.file.Cloud:
		return here.at("service").errorf("%s is a service of the fake OpenStack, and no object leads the subject there with ${OPENSTACK_AUTH_URL}", f.Service)
	case !slices.ContainsFunc(n.Cloud, f.Call().Covers):
		return here.errorf("%s", yamlfile.Unknown("call", strings.Join(strings.Fields(f.Call().String()), " "), calls))
	}
	return nil
}

// follow has the objects of a kind recorded. On a cluster that may have other kinds, an unknown one is looked up later.
func (n Names) follow(name string, here place) error {
	known := false
	for resource, kind := range n.Resources {
		if kind == name {
			here.file.Follow, known = append(here.file.Follow, resource), true
		}
	}
	if !known {
		here.file.UnknownKinds = append(here.file.UnknownKinds, name)
	}
	return n.kind(name, here)
}

func (n Names) kind(kind string, here place) error {
	if kinds := slices.Sorted(maps.Values(n.Resources)); !n.Open && !slices.Contains(kinds, kind) {
		return here.errorf("%s A custom kind needs its CRD in the subject file", yamlfile.Unknown("kind", kind, kinds))
	}
	return nil
}

// resource gives a name its group, where only one has such a resource.
func (n Names) resource(name *string, withSubresource bool, here place) error {
	base, sub, below := strings.Cut(*name, "/")
	all := slices.Sorted(maps.Keys(n.Resources))
	fitting := slices.DeleteFunc(slices.Clone(all), func(full string) bool { return !strings.HasPrefix(full, base+".") })
	switch {
	case below && !withSubresource:
		return here.errorf("%s is a subresource, and this needs a resource", *name)
	case below && !slices.Contains(subresources, sub):
		return here.errorf("%s", yamlfile.Unknown("subresource", sub, subresources))
	case slices.Contains(all, base), n.Open && len(fitting) == 0 && strings.Contains(base, "."):
	case len(fitting) == 1:
		*name = strings.Replace(*name, base, fitting[0], 1)
	case len(fitting) > 1:
		return here.errorf("%s could be %s: give its group too", base, strings.Join(fitting, " or "))
	default:
		if !strings.Contains(base, ".") {
			for i := range all {
				all[i], _, _ = strings.Cut(all[i], ".")
			}
		}
		return here.errorf("%s", yamlfile.Unknown("resource", base, all))
	}
	return nil
}
