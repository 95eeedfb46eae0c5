// Package workload reads the file that tells a sweep what to do to a controller.
package workload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/match"
)

// The stated times, unless a file has others.
const (
	DefaultTell = 15 * time.Second
	// DefaultRecover leaves room for a back-off that has grown throughout DefaultTell.
	DefaultRecover = time.Minute
	// maxWithin is the longest time that a file may give.
	maxWithin = 2 * time.Hour
)

// File is a workload file, with what it refers to read in. docs/sweep.md describes its keys.
type File struct {
	Setting `yaml:",inline"`
	// ApplyPaths lists files or folders of the objects that the subject acts on. They are watched, and then deleted.
	ApplyPaths []string `yaml:"apply,omitempty,flow"`
	// UpdateItems are what happens once all objects are done: files or folders with new versions of given or applied objects, or steps.
	UpdateItems []UpdateItem `yaml:"update,omitempty,flow"`
	// SamplePaths lists files or folders with other samples of the applied kinds. The trials of other specs take their values first.
	SamplePaths []string `yaml:"samples,omitempty,flow"`
	// Within is how long the subject has.
	Within Within `yaml:"within,omitempty,flow"`
	// Ignore lists fields that are left out when end states are compared, such as status.retries.
	Ignore []string `yaml:"ignore,omitempty,flow"`
	// Optional lists effects that may be missing, each a kind with or without a name, such as "ConfigMap cache-*".
	Optional []string `yaml:"optional,omitempty,flow"`
	// NotSecret lists keys of Secrets whose values may be shown, each as SECRET/KEY, such as "*/serial_number".
	NotSecret []string `yaml:"notSecret,omitempty,flow"`
	// Accepted has known findings, by id or pattern, each with a reason. They are expected failures.
	Accepted Accepted `yaml:"accepted,omitempty"`

	// Apply are the objects of ApplyPaths, with their variables still in place, and Updates the steps of UpdateItems.
	Apply   []*unstructured.Unstructured `yaml:"-"`
	Updates []Update                     `yaml:"-"`
	// Samples are the objects of SamplePaths that have the kind and the version of an applied one.
	Samples []*unstructured.Unstructured `yaml:"-" json:",omitempty"`
	// Tell and Recover are those of Within, or the defaults.
	Tell    time.Duration `yaml:"-"`
	Recover time.Duration `yaml:"-"`
}

// Within is how long the subject has, as it is written in the file.
type Within struct {
	// Tell is how soon a lasting fault must be reported: 1s to 2h.
	Tell string `yaml:"tell,omitempty"`
	// Recover is how soon a phase must end once nothing is in its way: 1s to 2h.
	Recover string `yaml:"recover,omitempty"`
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
	document, err := yamlfile.Decode(source, Kind, data, f)
	if err != nil {
		return nil, err
	}
	r := Reader{&f.Setting, document, source}
	if err := r.Header(Kind); err != nil {
		return nil, err
	}
	if err := errors.Join(r.Read(), f.ReadTrialKeys(r, rules)); err != nil {
		return nil, err
	}
	return f, nil
}

// Kind is the value of the file's key kind.
const Kind = "Workload"

// ReadTrialKeys checks the keys that go beyond the Setting, and reads in the files that they name.
func (f *File) ReadTrialKeys(setting Reader, rules []string) error {
	r := reader{f, setting}
	err := errors.Join(r.objects(), r.samples(), r.accepted(rules),
		r.duration("tell", f.Within.Tell, DefaultTell, &f.Tell),
		r.duration("recover", f.Within.Recover, DefaultRecover, &f.Recover))
	if i := slices.Index(f.Ignore, ""); i >= 0 {
		err = errors.Join(err, r.Errorf(at("ignore", fmt.Sprint(i)), "an item of ignore must be the path of a field, such as status.retries"))
	}
	if i := slices.Index(f.Optional, ""); i >= 0 {
		err = errors.Join(err, r.Errorf(at("optional", fmt.Sprint(i)), "an item of optional must be a kind, with or without a name, such as \"ConfigMap cache\""))
	}
	if i := slices.IndexFunc(f.NotSecret, func(key string) bool { return strings.Count(key, "/") != 1 }); i >= 0 {
		err = errors.Join(err, r.Errorf(at("notSecret", fmt.Sprint(i)), "an item of notSecret must be a Secret's name and a key, such as tls/serial_number"))
	}
	return err
}

// Accepted has the reason for each known finding, by its id or a glob.
type Accepted map[string]string

// Find returns the entry that accepts a finding of a workload, and its reason. id is without the workload's name.
func (a Accepted) Find(workload, id string) (entry, reason string) {
	for _, glob := range slices.Sorted(maps.Keys(a)) {
		if match.Glob(strings.TrimPrefix(glob, workload+"/"), id) {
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
	f.Apply, err = r.list("apply", f.ApplyPaths, f.Given)
	if err != nil {
		return err
	}
	return r.updates()
}

func (r reader) duration(key, text string, usual time.Duration, into *time.Duration) (err error) {
	*into, err = time.ParseDuration(cmp.Or(text, usual.String()))
	if err != nil || *into < time.Second || *into > maxWithin {
		return r.Errorf(at("within", key), "%s must be a time from 1s to %.0fh, such as 20s, not %q", key, maxWithin.Hours(), text)
	}
	return nil
}

func (r reader) accepted(rules []string) error {
	for _, glob := range slices.Sorted(maps.Keys(r.file.Accepted)) {
		rule, _, hasCause := strings.Cut(strings.TrimPrefix(glob, r.Name+"/"), ".")
		if !slices.Contains(rules, rule) {
			return r.Errorf(at("accepted", glob), "a finding's id begins with its rule: %s", yamlfile.Unknown("rule", rule, rules))
		}
		if !match.ValidGlob(glob) || !hasCause {
			return r.Errorf(at("accepted", glob), "%q is neither a finding's id nor a pattern such as %s.*", glob, rule)
		}
	}
	return nil
}

// GiveUnless moves the applied objects that fail a test to the given objects, and returns them.
func (f *File) GiveUnless(staysApplied func(*unstructured.Unstructured) bool) (moved []*unstructured.Unstructured) {
	moved = slices.DeleteFunc(slices.Clone(f.Apply), staysApplied)
	f.Given, f.Apply = slices.Concat(f.Given, moved), slices.DeleteFunc(f.Apply, func(o *unstructured.Unstructured) bool { return !staysApplied(o) })
	return moved
}
