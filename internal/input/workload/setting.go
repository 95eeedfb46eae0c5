package workload

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/printable"
)

// Setting is what a workload file and a scenario file have in common: a subject, and the objects and services around it.
type Setting struct {
	// APIVersion is the version of the file format.
	APIVersion string `yaml:"apiVersion"`
	// Kind says what the file is.
	Kind string `yaml:"kind"`
	// Name begins every id. The default is made from the file's name.
	Name string `yaml:"name"`
	// Subject is a preset, or the path of a subject file.
	Subject string `yaml:"subject"`
	// GivenPaths lists files or folders of objects that are there before the subject starts.
	GivenPaths []string `yaml:"given,omitempty,flow"`
	// Done is a CEL condition on the variable object, which must hold for each applied object. Without it, a sweep chooses one.
	Done string `yaml:"done,omitempty"`
	// ControllerManager runs the real kube-controller-manager too. The default is true if the subject's manifest lets it make
	// workloads or claims.
	ControllerManager *bool `yaml:"controllerManager,omitempty"`
	// Pods says how pods end, and what an exec in them answers. The first entry that matches and has an answer gives it.
	Pods Pods `yaml:"pods,omitempty"`
	// Services are programs that serve HTTP, by name. Each trial has its own, which objects and the subject reach at ${SERVICE_NAME_URL}.
	Services Services `yaml:"services,omitempty"`

	// Given are the objects of those paths, with their variables still in place.
	Given []*unstructured.Unstructured `yaml:"-"`
	// Cloud is set if an object uses a variable of the fake OpenStack.
	Cloud bool `yaml:"-"`
}

// Controllers reports whether the real controller manager must run.
func (s *Setting) Controllers() bool { return s.ControllerManager != nil && *s.ControllerManager }

// Reader checks a decoded Setting, and reads in the files that it names.
type Reader struct {
	*Setting
	*yamlfile.Document
	// Source is the file, to whose folder the paths are relative.
	Source string
}

func at(path ...string) []string { return path }

// Header refuses a file of some other kind, about which all further errors would be noise.
func (r Reader) Header(kind string) (err error) {
	if r.APIVersion != subjectfile.APIVersion {
		err = r.Errorf(at("apiVersion"), "apiVersion must be %s, not %q", subjectfile.APIVersion, r.APIVersion)
	}
	if r.Kind != kind {
		err = errors.Join(err, r.Errorf(at("kind"), "kind must be %s, not %q", kind, r.Kind))
	}
	return err
}

// Read checks all keys but those of the Header. It makes the subject's path relative to the working directory.
func (r Reader) Read() (err error) {
	r.Given, err = r.list("given", r.GivenPaths, nil)
	return errors.Join(r.name(), r.subject(), err, r.done(), r.pods(), r.services())
}

// Beside makes a path that the file at source names relative to the working directory.
func Beside(source, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(source), name)
}

// CheckObjects checks the objects that a key names or holds, at a place in the document. name is their file, for messages.
func (r Reader) CheckObjects(place []string, name string, objects []*unstructured.Unstructured) error {
	reader := newObjectReader(r.Services, nil)
	if err := reader.add(place[len(place)-1], name, objects, new([]*unstructured.Unstructured)); err != nil {
		return r.Errorf(place, "%v", err)
	}
	r.Cloud = r.Cloud || reader.cloud
	return nil
}

// list reads the paths of a key, whose objects must be other than the earlier ones.
func (r Reader) list(key string, paths []string, earlier []*unstructured.Unstructured) (objects []*unstructured.Unstructured, err error) {
	reader := newObjectReader(r.Services, earlier)
	for i, name := range paths {
		if err := r.readInto(reader, at(key, fmt.Sprint(i)), key, name, &objects); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func (r Reader) readInto(reader *objectReader, place []string, key, name string, into *[]*unstructured.Unstructured) error {
	if err := reader.read(key, name, Beside(r.Source, name), into); err != nil {
		return r.Errorf(place, "%v", err)
	}
	r.Cloud = r.Cloud || reader.cloud
	return nil
}

func (r Reader) name() error {
	if r.Name == "" {
		r.Name = cmp.Or(printable.Slug(strings.TrimSuffix(filepath.Base(r.Source), filepath.Ext(r.Source))), strings.ToLower(r.Kind))
	} else if r.Name != printable.Slug(r.Name) {
		return r.Errorf(at("name"), "name must be up to 100 lower-case letters, digits and single dashes, not %q", r.Name)
	}
	return nil
}

func (r Reader) subject() error {
	if r.Subject == "" {
		return r.Errorf(at("subject"), "the key subject is missing: name a subject file or a preset")
	}
	if !slices.Contains(fixtures.Presets(), r.Subject) {
		r.Subject = Beside(r.Source, r.Subject)
	}
	return nil
}

func (r Reader) done() error {
	if r.Tagged(at("done")) {
		return r.Errorf(at("done"), "done begins with a !, which YAML would drop: put the condition in single quotes")
	} else if strings.TrimSpace(r.Done) == "" {
		r.Done = ""
		return nil
	}
	if _, err := Compile(r.Done); err != nil {
		return r.Errorf(at("done"), "%v", err)
	}
	return nil
}
