package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/record"
)

// Names are what a scenario may refer to, which depends on its subject.
type Names struct {
	// Resources maps each resource, as a call names it, to its kind.
	Resources map[string]string
	// Open is set for a cluster that may have others, which must then be named with their group.
	Open bool
	// Rules are those that the variable violations can have.
	Rules []string
	// Cloud has the calls that the fake OpenStack serves.
	Cloud []record.Call
	// Shipped are the objects of the subject's manifest that count as given.
	Shipped []*unstructured.Unstructured
	// APIServer is set for a subject that is one, and InCluster for one that runs as in a pod.
	APIServer, InCluster bool
}

var subresources = []string{
	"status", "scale", "finalize", "eviction", "binding", "exec", "attach", "portforward", "proxy", "log", "token", "approval", "ephemeralcontainers", "resize",
}

// Follow arranges for the objects of a kind to be recorded. On a cluster that may have other kinds, an unknown kind is looked up
// later.
func (n Names) Follow(name string, here Place) error {
	known := false
	for resource, kind := range n.Resources {
		if kind == name {
			here.File.Follow, known = append(here.File.Follow, resource), true
		}
	}
	if !known {
		here.File.UnknownKinds = append(here.File.UnknownKinds, name)
	}
	return n.Kind(name, here)
}

// Kind refuses a kind that does not exist.
func (n Names) Kind(kind string, here Place) error {
	if kinds := slices.Sorted(maps.Values(n.Resources)); !n.Open && !slices.Contains(kinds, kind) {
		return here.Errorf("%s (a custom kind needs its CRD in the subject file)", yamlfile.Unknown("kind", kind, kinds))
	}
	return nil
}

// Resource adds the API group to a resource's name, if only one group has such a resource.
func (n Names) Resource(name *string, withSubresource bool, here Place) error {
	base, sub, below := strings.Cut(*name, "/")
	all := slices.Sorted(maps.Keys(n.Resources))
	fitting := slices.DeleteFunc(slices.Clone(all), func(full string) bool { return !strings.HasPrefix(full, base+".") })
	switch {
	case below && !withSubresource:
		return here.Errorf("%s is a subresource, and this needs a resource", *name)
	case below && !slices.Contains(subresources, sub):
		return here.Errorf("%s", yamlfile.Unknown("subresource", sub, subresources))
	case slices.Contains(all, base), n.Open && len(fitting) == 0 && strings.Contains(base, "."):
	case len(fitting) == 1:
		*name = strings.Replace(*name, base, fitting[0], 1)
	case len(fitting) > 1:
		return here.Errorf("%s could be %s: give its group too", base, strings.Join(fitting, " or "))
	default:
		if !strings.Contains(base, ".") {
			for i := range all {
				all[i], _, _ = strings.Cut(all[i], ".")
			}
		}
		return here.Errorf("%s", yamlfile.Unknown("resource", base, all))
	}
	return nil
}

// CheckFile checks the names at the top of a file, and gives each resource that it follows its group.
func (n Names) CheckFile(f *File) (err error) {
	for i := range f.Follow {
		err = errors.Join(err, n.Resource(&f.Follow[i], false, f.Place("follow", fmt.Sprint(i))))
	}
	for _, o := range slices.Concat(f.Given, f.Apply) {
		err = errors.Join(err, n.Kind(o.GetKind(), f.Place("given")))
	}
	return err
}

// Call checks the call that a fault hits, and gives its resource its group.
func (n Names) Call(f *Fault, withSubresource bool, here Place) error {
	_, isService := here.File.Services[f.Service]
	switch {
	case isService, f.Service+f.Resource == "":
		return nil
	case f.Service == "":
		return n.Resource(&f.Resource, withSubresource, here.At("resource"))
	}
	services, calls := here.File.Services.Names(), []string(nil)
	for _, call := range n.Cloud {
		services = append(services, call.Service)
		if call.Service == f.Service {
			calls = append(calls, call.String())
		}
	}
	switch {
	case len(calls) == 0:
		return here.At("service").Errorf("%s", yamlfile.Unknown("service", f.Service, slices.Sorted(slices.Values(services))))
	case !here.File.Cloud:
		return here.At("service").Errorf("%s is a service of the fake OpenStack, and no object leads the subject there with ${OPENSTACK_AUTH_URL}", f.Service)
	case !slices.ContainsFunc(n.Cloud, f.Call().Covers):
		return here.Errorf("%s", yamlfile.Unknown("call", strings.Join(strings.Fields(f.Call().String()), " "), calls))
	}
	return nil
}
