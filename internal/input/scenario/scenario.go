// Package scenario reads the files in which users write requirements of their own, as steps. docs/scenarios.md describes them.
package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/printable"
)

// Kind is that of the file.
const Kind = "Scenario"

// The limits of a file.
const (
	maxRequirements = 200
	maxSteps        = 200
)

// File is a scenario file, with what it refers to read in.
type File struct {
	workload.Setting `yaml:",inline"`
	// Follow are more resources for the variable objects.
	Follow       []string      `yaml:"follow,omitempty,flow"`
	Requirements []Requirement `yaml:"requirements"`
	// UnknownKinds are those that steps name, and that only an existing cluster can know. They are followed too.
	UnknownKinds []string `yaml:"-"`

	reader workload.Reader
}

// Requirement is one sentence that must hold, with the steps that check it.
type Requirement struct {
	ID   string `yaml:"id"`
	Says string `yaml:"says"`
	// ExpectedFailure is why it is known to fail.
	ExpectedFailure string `yaml:"expectedFailure,omitempty"`
	// Usual is what the subject says with no fault too, each as "FIELD = TEXT", and so tells of none.
	Usual []string `yaml:"usual,omitempty"`
	Steps []Step   `yaml:"steps"`
}

// Load reads a scenario file. Resolve must follow, once its subject is known.
func Load(source string) (*File, error) {
	data, err := yamlfile.Read(source, yamlfile.MaxSize)
	if err != nil {
		return nil, fmt.Errorf("reading the scenario: %w", err)
	}
	return Parse(source, data)
}

// Parse reads a scenario file's content. Its paths are relative to the folder of source.
func Parse(source string, data []byte) (*File, error) {
	f := &File{}
	document, err := yamlfile.Decode(source, data, f)
	if err != nil {
		return nil, err
	}
	f.reader = workload.Reader{Setting: &f.Setting, Document: document, Source: source}
	if err := f.reader.Header(Kind); err != nil {
		return nil, err
	} else if err := f.reader.Read(); err != nil {
		return nil, err
	} else if len(f.Requirements) == 0 || len(f.Requirements) > maxRequirements {
		return nil, f.reader.Errorf([]string{"requirements"}, "requirements must list from 1 to %d, each with id, says and steps", maxRequirements)
	}
	for i := range f.Requirements {
		err = errors.Join(err, f.readRequirement(i))
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// place is where something stands in a file.
type place struct {
	file *File
	path []string
}

func (p place) at(more ...string) place { return place{p.file, slices.Concat(p.path, more)} }

func (p place) errorf(format string, args ...any) error {
	return p.file.reader.Errorf(p.path, format, args...)
}

func (f *File) placeOf(requirement int) place {
	return place{f, []string{"requirements", fmt.Sprint(requirement)}}
}

func (f *File) readRequirement(i int) error {
	r, here := &f.Requirements[i], f.placeOf(i)
	switch {
	case r.ID == "" || r.ID != printable.Slug(r.ID):
		return here.at("id").errorf("id must be up to 100 lower-case letters, digits and single dashes, not %q", r.ID)
	case slices.ContainsFunc(f.Requirements[:i], func(other Requirement) bool { return other.ID == r.ID }):
		return here.at("id").errorf("another requirement has the id %s too", r.ID)
	case r.Says == "":
		return here.at("says").errorf("says is missing: give the sentence that %s checks", r.ID)
	case len(r.Steps) > maxSteps:
		return here.at("steps").errorf("steps has more than the limit of %d", maxSteps)
	}
	for n := range r.Steps {
		if err := r.Steps[n].read(here.at("steps", fmt.Sprint(n))); err != nil {
			return err
		}
	}
	story := newStory(f, r)
	for n := range r.Steps {
		if err := story.add(&r.Steps[n], here.at("steps", fmt.Sprint(n))); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Expect+s.Always+s.Never != "" }) {
		return here.at("steps").errorf("%s could never fail: it needs a step with expect, always or never", r.ID)
	}
	return nil
}
