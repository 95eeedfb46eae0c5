// Package workload reads the file that tells a sweep what to do to a controller.
package workload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

// The stated times, unless a file has others.
const (
	DefaultTell = 15 * time.Second
	// DefaultRecover leaves room for a back-off that has grown throughout DefaultTell.
	DefaultRecover = time.Minute
	maxTell        = time.Minute
	maxRecover     = 90 * time.Second
)

// File is a workload file, with what it refers to read in. docs/sweep.md describes its keys.
type File struct {
	Setting     `yaml:",inline"`
	ApplyPaths  []string `yaml:"apply"`
	UpdatePaths []string `yaml:"update"`
	Within      Within   `yaml:"within"`
	Ignore      []string `yaml:"ignore"`
	Accepted    Accepted `yaml:"accepted"`

	// Apply and Update are the objects of those paths, with their variables still in place.
	Apply  []*unstructured.Unstructured `yaml:"-"`
	Update []*unstructured.Unstructured `yaml:"-"`
	// Tell and Recover are those of Within, or the defaults.
	Tell    time.Duration `yaml:"-"`
	Recover time.Duration `yaml:"-"`
}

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
	r := reader{f, Reader{&f.Setting, document, source}}
	if err := r.Header("Workload"); err != nil {
		return nil, err
	}
	err = errors.Join(r.Read(), r.objects(), r.accepted(rules),
		r.duration("tell", f.Within.Tell, DefaultTell, maxTell, &f.Tell),
		r.duration("recover", f.Within.Recover, DefaultRecover, maxRecover, &f.Recover))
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

// reader checks what only a workload has.
type reader struct {
	file *File
	Reader
}

func (r reader) objects() (err error) {
	f := r.file
	if len(f.ApplyPaths) == 0 {
		return r.Errorf(at("apply"), "apply must list the files of the objects that the subject is to act on")
	}
	if f.Apply, err = r.list("apply", f.ApplyPaths, f.Given); err != nil {
		return err
	}
	before := map[string]*unstructured.Unstructured{}
	for _, o := range slices.Concat(f.Given, f.Apply) {
		before[install.ID(o)] = o
	}
	f.Update, err = r.list("update", f.UpdatePaths, nil)
	changes := len(f.Update) == 0
	for _, o := range f.Update {
		if old := before[install.ID(o)]; old == nil {
			err = cmp.Or(err, r.Errorf(at("update"), "update has the %s %s, which is neither given nor applied", o.GetKind(), o.GetName()))
		} else if old.GetAPIVersion() != o.GetAPIVersion() {
			err = cmp.Or(err, r.Errorf(at("update"), "update has the %s %s as %s, but it is made as %s", o.GetKind(), o.GetName(), o.GetAPIVersion(), old.GetAPIVersion()))
		}
		changes = changes || !reflect.DeepEqual(before[install.ID(o)], o)
	}
	if !changes {
		err = cmp.Or(err, r.Errorf(at("update"), "update changes nothing: its objects are as they are made"))
	}
	return err
}

func (r reader) duration(key, text string, usual, limit time.Duration, into *time.Duration) (err error) {
	if *into, err = time.ParseDuration(cmp.Or(text, usual.String())); err != nil || *into < time.Second || *into > limit {
		return r.Errorf(at("within", key), "%s must be a time from 1s to %.0fs, such as 20s, not %q", key, limit.Seconds(), text)
	}
	return nil
}

func (r reader) accepted(rules []string) error {
	for _, glob := range slices.Sorted(maps.Keys(r.file.Accepted)) {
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
