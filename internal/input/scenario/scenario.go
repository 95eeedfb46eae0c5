// Package scenario reads the files in which users write requirements of their own. docs/scenarios.md describes them. The steps are
// read by the package trial, with this package's Checker and types.
package scenario

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/printable"
)

// Kind is the value of the file's key kind.
const Kind = "Scenario"

// The limits of a file.
const (
	MaxRequirements = 200
	MaxSteps        = 200
)

// File is a scenario file, with what it refers to read in. It can have all keys of a workload, of which apply, update, within,
// ignore and accepted are for requirements that have rules.
type File struct {
	workload.File `yaml:",inline"`
	// AppliedKinds, if set, are the kinds in apply that the subject acts on. Objects of other kinds there count as given.
	AppliedKinds []string `yaml:"appliedKinds,omitempty,flow"`
	// Follow lists more resources for the variable objects.
	Follow []string `yaml:"follow,omitempty,flow"`
	// Requirements are the sentences that must hold, each with its steps.
	Requirements []Requirement `yaml:"requirements"`

	// UnknownKinds are those that steps name, and that only an existing cluster can know. They are followed too.
	UnknownKinds []string `yaml:"-"`

	reader workload.Reader
}

// Requirement is one sentence that must hold, with the steps that check it.
type Requirement struct {
	// ID is its name, after the file's and a slash.
	ID string `yaml:"id"`
	// Says is the sentence that it checks.
	Says string `yaml:"says"`
	// ExpectedFailure is why it is known to fail.
	ExpectedFailure string `yaml:"expectedFailure,omitempty"`
	// Usual lists the fields, each as "FIELD = TEXT", that the subject also shows with no fault. They do not count as reporting a fault.
	Usual []string `yaml:"usual,omitempty"`
	// Rules are those of a sweep that the steps must not break. The workload is first run with no fault, to compare with.
	Rules []string `yaml:"rules,omitempty,flow"`
	// Strict has the rules applied as at the level strict.
	Strict bool `yaml:"strict,omitempty"`
	// Steps are carried out in order.
	Steps []yaml.Node `yaml:"steps"`
}

// Load reads a scenario file, except for its steps. rules are the names of a sweep's rules.
func Load(source string, rules []string) (*File, error) {
	data, err := yamlfile.Read(source, yamlfile.MaxSize)
	if err != nil {
		return nil, fmt.Errorf("reading the scenario: %w", err)
	}
	return Parse(source, data, rules)
}

// Parse is Load for a file's content. Its paths are relative to the folder of source.
func Parse(source string, data []byte, rules []string) (*File, error) {
	f := &File{}
	document, err := yamlfile.Decode(source, Kind, data, f)
	if err != nil {
		return nil, err
	}
	f.reader = workload.Reader{Setting: &f.Setting, Document: document, Source: source}
	if err := f.reader.Header(Kind); err != nil {
		return nil, err
	}
	if err := errors.Join(f.reader.Read(), f.readWorkload(rules)); err != nil {
		return nil, err
	}
	if len(f.Requirements) == 0 || len(f.Requirements) > MaxRequirements {
		return nil, f.Place("requirements").Errorf("requirements must list from 1 to %d, each with id, says and steps", MaxRequirements)
	}
	for i := range f.Requirements {
		err = errors.Join(err, f.checkRequirement(i, rules))
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// readWorkload reads the keys that only requirements with rules use.
func (f *File) readWorkload(rules []string) error {
	if !slices.ContainsFunc(f.Requirements, func(r Requirement) bool { return len(r.Rules) > 0 }) {
		f.Tell, f.Recover = workload.DefaultTell, workload.DefaultRecover
		if len(f.ApplyPaths)+len(f.UpdateItems)+len(f.SamplePaths)+len(f.Ignore)+len(f.Optional)+len(f.NotSecret)+len(f.Accepted)+len(f.AppliedKinds) > 0 || f.Within != (workload.Within{}) {
			return f.Place("requirements").Errorf("the keys apply, update, samples, appliedKinds, within, ignore, optional, notSecret and accepted are for requirements with rules, and there is none")
		}
		return nil
	}
	if f.Done == "" {
		return f.Place("done").Errorf("a requirement with rules needs the key done at the top of the file, with a condition on object")
	}
	err := f.ReadTrialKeys(f.reader, rules)
	if err != nil || len(f.AppliedKinds) == 0 {
		return err
	}
	f.GiveUnless(func(o *unstructured.Unstructured) bool { return slices.Contains(f.AppliedKinds, o.GetKind()) })
	if len(f.Apply) == 0 {
		return f.Place("appliedKinds").Errorf("apply has no object of these kinds")
	}
	return nil
}

func (f *File) checkRequirement(i int, rules []string) error {
	r, here := &f.Requirements[i], f.PlaceOf(i)
	for _, name := range r.Rules {
		if !slices.Contains(rules, name) {
			return here.At("rules").Errorf("%s", yamlfile.Unknown("rule", name, rules))
		}
	}
	switch {
	case r.ID == "" || r.ID != printable.Slug(r.ID):
		return here.At("id").Errorf("id must be up to 100 lower-case letters, digits and single dashes, not %q", r.ID)
	case slices.ContainsFunc(f.Requirements[:i], func(other Requirement) bool { return other.ID == r.ID }):
		return here.At("id").Errorf("another requirement has the id %s too", r.ID)
	case r.Says == "":
		return here.At("says").Errorf("says is missing: give the sentence that %s checks", r.ID)
	case r.Strict && len(r.Rules) == 0:
		return here.At("strict").Errorf("strict goes with rules")
	case len(r.Steps) > MaxSteps:
		return here.At("steps").Errorf("steps has more than the limit of %d", MaxSteps)
	}
	return nil
}
