// Package workload reads the file that tells a sweep what to do to a controller.
package workload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/printable"
)

// The stated times, unless a file has others.
const (
	defaultTell = 15 * time.Second
	// defaultRecover leaves room for a back-off that has grown throughout defaultTell.
	defaultRecover = time.Minute
	maxTell        = time.Minute
	maxRecover     = 90 * time.Second
)

// File is a workload file, with what it refers to read in. docs/sweep.md describes its keys.
type File struct {
	APIVersion        string   `yaml:"apiVersion"`
	Kind              string   `yaml:"kind"`
	Name              string   `yaml:"name"`
	Subject           string   `yaml:"subject"` // a preset, or a path that Parse has made relative to the working directory
	GivenPaths        []string `yaml:"given"`
	ApplyPaths        []string `yaml:"apply"`
	UpdatePaths       []string `yaml:"update"`
	Done              string   `yaml:"done"`
	ControllerManager *bool    `yaml:"controllerManager"`
	Pods              Pods     `yaml:"pods"`
	Services          Services `yaml:"services"`
	Within            Within   `yaml:"within"`
	Ignore            []string `yaml:"ignore"`
	Accepted          Accepted `yaml:"accepted"`

	// Given, Apply and Update are the objects of those paths, with their variables still in place.
	Given  []*unstructured.Unstructured `yaml:"-"`
	Apply  []*unstructured.Unstructured `yaml:"-"`
	Update []*unstructured.Unstructured `yaml:"-"`
	// Tell and Recover are those of Within, or the defaults.
	Tell    time.Duration `yaml:"-"`
	Recover time.Duration `yaml:"-"`
	// Cloud is set if an object uses a variable of the fake OpenStack.
	Cloud bool `yaml:"-"`
}

// Controllers reports whether the real controller manager runs.
func (f *File) Controllers() bool { return f.ControllerManager != nil && *f.ControllerManager }

// Within is how long the subject has, as it is written in the file.
type Within struct {
	Tell    string `yaml:"tell"`
	Recover string `yaml:"recover"`
}

// Load reads a workload file. rules are the names with which a finding's id can begin.
func Load(source string, rules []string) (*File, error) {
	data, err := yamlfile.Read(source, yamlfile.MaxSize)
	if err != nil {
		return nil, fmt.Errorf("reading the workload: %w", err)
	}
	return Parse(source, data, rules)
}

// Parse reads a workload file's content. Its paths are relative to the folder of source.
func Parse(source string, data []byte, rules []string) (*File, error) {
	f := &File{}
	document, err := yamlfile.Decode(source, data, f)
	if err != nil {
		return nil, err
	}
	r := reader{f, document, source}
	if err := r.header(); err != nil {
		return nil, err // it is some other file, and all the rest would be noise
	}
	err = errors.Join(r.name(), r.subject(), r.objects(), r.done(), r.pods(), r.services(), r.accepted(rules),
		r.duration("tell", f.Within.Tell, defaultTell, maxTell, &f.Tell),
		r.duration("recover", f.Within.Recover, defaultRecover, maxRecover, &f.Recover))
	if i := slices.Index(f.Ignore, ""); i >= 0 {
		err = errors.Join(err, r.Errorf(at("ignore", fmt.Sprint(i)), "an item of ignore must be the path of a field, such as status.retries"))
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Accepted has the reason for each known finding, by its id or a glob.
type Accepted map[string]string

// Find returns the entry that accepts a finding of a workload, and its reason. id is without the workload's name.
func (a Accepted) Find(workload, id string) (entry, reason string) {
	for _, glob := range slices.Sorted(maps.Keys(a)) {
		if ok, _ := path.Match(strings.TrimPrefix(glob, workload+"/"), id); ok {
			return glob, cmp.Or(a[glob], "no reason given")
		}
	}
	return "", ""
}

// reader checks a decoded file, and reads in the files that it names.
type reader struct {
	*File
	*yamlfile.Document
	source string
}

func at(path ...string) []string { return path }

func (r reader) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(r.source), name)
}

func (r reader) header() (err error) {
	if r.APIVersion != subjectfile.APIVersion {
		err = r.Errorf(at("apiVersion"), "apiVersion must be %s, not %q", subjectfile.APIVersion, r.APIVersion)
	}
	if r.Kind != "Workload" {
		err = errors.Join(err, r.Errorf(at("kind"), "kind must be Workload, not %q", r.Kind))
	}
	return err
}

func (r reader) name() error {
	if r.Name == "" {
		r.Name = cmp.Or(printable.Slug(strings.TrimSuffix(filepath.Base(r.source), filepath.Ext(r.source))), "workload")
	} else if r.Name != printable.Slug(r.Name) {
		return r.Errorf(at("name"), "name must be up to 100 lower-case letters, digits and single dashes, not %q", r.Name)
	}
	return nil
}

func (r reader) subject() error {
	if r.Subject == "" {
		return r.Errorf(at("subject"), "the key subject is missing: name a subject file or a preset")
	}
	if !slices.Contains(fixtures.Presets(), r.Subject) {
		r.Subject = r.path(r.Subject)
	}
	return nil
}

func (r reader) objects() error {
	if len(r.ApplyPaths) == 0 {
		return r.Errorf(at("apply"), "apply must list the files of the objects that the subject is to act on")
	}
	objects := objectReader{seen: map[string]bool{}, services: r.Services}
	read := func(key string, paths []string, into *[]*unstructured.Unstructured) error {
		for i, name := range paths {
			if err := objects.read(key, name, r.path(name), into); err != nil {
				return r.Errorf(at(key, fmt.Sprint(i)), "%v", err)
			}
		}
		return nil
	}
	err := cmp.Or(read("given", r.GivenPaths, &r.Given), read("apply", r.ApplyPaths, &r.Apply))
	before := map[string]*unstructured.Unstructured{}
	for _, o := range slices.Concat(r.Given, r.Apply) {
		before[install.ID(o)] = o
	}
	clear(objects.seen)
	err = cmp.Or(err, read("update", r.UpdatePaths, &r.Update))
	changes := len(r.Update) == 0
	for _, o := range r.Update {
		if old := before[install.ID(o)]; old == nil {
			err = cmp.Or(err, r.Errorf(at("update"), "update has the %s %s, which is neither given nor applied", o.GetKind(), o.GetName()))
		} else if old.GetAPIVersion() != o.GetAPIVersion() {
			err = cmp.Or(err, r.Errorf(at("update"), "update has the %s %s as %s, but it is made as %s", o.GetKind(), o.GetName(), o.GetAPIVersion(), old.GetAPIVersion()))
		}
		changes = changes || !reflect.DeepEqual(before[install.ID(o)], o)
	}
	if r.Cloud = objects.cloud; !changes {
		err = cmp.Or(err, r.Errorf(at("update"), "update changes nothing: its objects are as they are made"))
	}
	return err
}

func (r reader) done() error {
	if strings.TrimSpace(r.Done) == "" {
		r.Done = ""
		return nil
	}
	if _, err := Compile(r.Done); err != nil {
		return r.Errorf(at("done"), "%v", err)
	}
	return nil
}

func (r reader) duration(key, text string, usual, limit time.Duration, into *time.Duration) (err error) {
	if *into, err = time.ParseDuration(cmp.Or(text, usual.String())); err != nil || *into < time.Second || *into > limit {
		return r.Errorf(at("within", key), "%s must be a time from 1s to %.0fs, such as 20s, not %q", key, limit.Seconds(), text)
	}
	return nil
}

func (r reader) accepted(rules []string) error {
	for _, glob := range slices.Sorted(maps.Keys(r.Accepted)) {
		rule, _, hasCause := strings.Cut(strings.TrimPrefix(glob, r.Name+"/"), ".")
		if !slices.Contains(rules, rule) {
			return r.Errorf(at("accepted", glob), "a finding's id begins with its rule: %s", yamlfile.Unknown("rule", rule, rules))
		}
		if _, err := path.Match(glob, ""); err != nil || !hasCause {
			return r.Errorf(at("accepted", glob), "%q is neither a finding's id nor a pattern such as %s.*", glob, rule)
		}
	}
	return nil
}
