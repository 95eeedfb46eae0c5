package workload

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/record"
)

// This file reads the key update.

// UpdateItem is an item of the key update. It is a step, or a path by itself. Paths in a row make up one step.
type UpdateItem struct {
	// Files lists files or folders with new versions of given or applied objects.
	Files         []string `yaml:"files,omitempty,flow"`
	ServiceChange `yaml:",inline"`

	// IsPath says that the item is written as the one path in Files.
	IsPath bool `yaml:"-"`
}

// ServiceChange is a step that changes what one of the services holds.
type ServiceChange struct {
	// Service is the name of the service that the step changes.
	Service string `yaml:"service,omitempty" json:",omitempty"`
	// Run is a program and its arguments, which runs as the commands of the service's setup do.
	Run []string `yaml:"run,omitempty,flow" json:",omitempty"`
	// Call is a request to the service, such as PUT /v1/kv/shop.
	Call string `yaml:"call,omitempty" json:",omitempty"`
	// Headers are those of the call.
	Headers map[string]string `yaml:"headers,omitempty,flow" json:",omitempty"`
	// Body is that of the call.
	Body string `yaml:"body,omitempty" json:",omitempty"`
}

// updateStep is UpdateItem without its methods.
type updateStep UpdateItem

// UnmarshalYAML takes either form.
func (i *UpdateItem) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode {
		return node.Decode((*updateStep)(i))
	}
	i.Files, i.IsPath = []string{""}, true
	return node.Decode(&i.Files[0])
}

// MarshalYAML writes the form that was read.
func (i UpdateItem) MarshalYAML() (any, error) {
	if i.IsPath {
		return i.Files[0], nil
	}
	return updateStep(i), nil
}

// Update is one step of a workload's update. It has objects, or else changes a service.
type Update struct {
	// Objects still have their variables in place.
	Objects []*unstructured.Unstructured
	ServiceChange
}

// UpdatedObjects returns the objects of all steps. An object is there once for each step that changes it.
func (f *File) UpdatedObjects() (objects []*unstructured.Unstructured) {
	for _, update := range f.Updates {
		objects = append(objects, update.Objects...)
	}
	return objects
}

// ObjectUpdates returns the steps that come before any that changes a service. Only those can be undone by deleting the objects.
func (f *File) ObjectUpdates() []Update {
	if i := slices.IndexFunc(f.Updates, func(u Update) bool { return u.Service != "" }); i >= 0 {
		return f.Updates[:i]
	}
	return f.Updates
}

func (r reader) updates() error {
	f := r.file
	var objects *objectReader
	var places [][]string
	for i, item := range f.UpdateItems {
		place := at("update", fmt.Sprint(i))
		if err := item.check(f.Services); err != nil {
			return r.Errorf(place, "%v", err)
		}
		if i == 0 || !item.IsPath || !f.UpdateItems[i-1].IsPath {
			f.Updates, places, objects = append(f.Updates, Update{ServiceChange: item.ServiceChange}), append(places, place), newObjectReader(f.Services, nil)
		}
		if len(f.Updates) > record.MaxUpdates {
			return r.Errorf(place, "update has more than the limit of %d steps", record.MaxUpdates)
		}
		for _, name := range item.Files {
			if err := r.readInto(objects, place, "update", name, &f.Updates[len(f.Updates)-1].Objects); err != nil {
				return err
			}
		}
	}
	latest := map[string]*unstructured.Unstructured{}
	for _, o := range slices.Concat(f.Given, f.Apply) {
		latest[install.ID(o)] = o
	}
	for i, update := range f.Updates {
		if err := update.follows(latest); err != nil {
			return r.Errorf(places[i], "%v", err)
		}
	}
	return nil
}

// follows checks a step against the latest version of each object, and puts its own versions in their place.
func (u Update) follows(latest map[string]*unstructured.Unstructured) error {
	changes := u.Service != ""
	for _, o := range u.Objects {
		old := latest[install.ID(o)]
		if old == nil {
			return fmt.Errorf("update has the %s %s, which is neither given nor applied", o.GetKind(), o.GetName())
		}
		if old.GetAPIVersion() != o.GetAPIVersion() {
			return fmt.Errorf("update has the %s %s as %s, but it is made as %s", o.GetKind(), o.GetName(), o.GetAPIVersion(), old.GetAPIVersion())
		}
		changes, latest[install.ID(o)] = changes || !reflect.DeepEqual(old, o), o
	}
	if !changes {
		return errors.New("update changes nothing: its objects are as they were before")
	}
	return nil
}

var httpCall = regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE) /\S*$`)

func (i UpdateItem) check(services Services) error {
	service, known := services[i.Service]
	switch {
	case len(i.Files) > 0 && reflect.ValueOf(i.ServiceChange).IsZero():
		return nil
	case len(i.Files) > 0 || i.Service == "" || (len(i.Run) == 0) == (i.Call == ""):
		return errors.New("a step of update has either files, or service with one of run and call")
	case !known:
		return errors.New(yamlfile.Unknown("service", i.Service, services.Names()))
	case i.Call == "" && (i.Body != "" || len(i.Headers) > 0):
		return errors.New("headers and body go with call")
	case i.Call != "" && service.OverTCP():
		return fmt.Errorf("the service %s is not called over HTTP, so use run", i.Service)
	case i.Call != "" && !httpCall.MatchString(i.Call):
		return fmt.Errorf("call must be a method and a path, such as PUT /v1/kv/shop, and not %q", i.Call)
	case i.Call != "":
		return nil
	case i.Run[0] == "":
		return errors.New("run must list a program and its arguments")
	}
	var unset error
	_, err := Service{Command: i.Run}.Fill(func(name string) string {
		if name != WorkDir && !slices.Contains(service.Uses(), name) {
			unset = fmt.Errorf("run has ${%s}, which the service %s itself does not use", name, i.Service)
		}
		return ""
	})
	return cmp.Or(err, unset)
}

// String describes the change without its arguments or its body, which may hold a secret.
func (c ServiceChange) String() string {
	call, _, _ := strings.Cut(c.Call, "?")
	if call == "" {
		call = c.Run[0]
	}
	return fmt.Sprintf("%s on the service %s", call, c.Service)
}
