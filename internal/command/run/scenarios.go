package run

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/spec"
	"github.com/telltale/telltale/internal/step"
	"github.com/telltale/telltale/internal/timing"
)

// Selection is the cases that the options come to.
type Selection struct {
	*engine.Selection
	// Notes are what the user should know before they run.
	Notes []string
	// files has the path of each scenario, by its name.
	files map[string]string
}

// Select reads the subjects and the scenarios, and picks the cases. It starts no plane; every error is the user's to correct.
func (o Options) Select(suites []spec.Suite) (s Selection, err error) {
	switch {
	case len(o.Scenarios) == 0 && (len(o.Install) > 0 || o.Defect != ""):
		return s, errors.New("--install goes with --scenario; a suite needs a subject with a command")
	case len(o.Scenarios) == 0:
		s.Selection, err = engine.Select(suites, o.Choice, o.Plane)
		return s, err
	case len(o.Subjects) > 1:
		return s, errors.New("--scenario takes one --subject, in place of the files' own")
	}
	var cases []spec.Case
	s.files = map[string]string{}
	for _, path := range o.Scenarios {
		more, failure := s.load(o, suites, path)
		cases, err = append(cases, more...), errors.Join(err, failure)
	}
	for _, name := range o.Suites {
		if s.files[name] == "" && err == nil {
			err = errors.New(yamlfile.Unknown("scenario", name, slices.Sorted(maps.Keys(s.files))))
		}
	}
	if err = errors.Join(err, o.Level.Check()); err == nil {
		s.Selection, err = engine.Pick(slices.DeleteFunc(cases, func(c spec.Case) bool { return len(o.Suites) > 0 && !slices.Contains(o.Suites, c.Suite.Name) }), o.Choice)
	}
	return s, err
}

// load returns a case for each requirement of a scenario.
func (s *Selection) load(o Options, suites []spec.Suite, path string) (cases []spec.Case, err error) {
	f, err := scenario.Load(path)
	if err != nil {
		return nil, err
	} else if other := s.files[f.Name]; other != "" {
		return nil, fmt.Errorf("%s: %s has the name %s too, with which the ids of both would begin", path, other, f.Name)
	} else if s.files[f.Name] = path; len(o.Subjects) > 0 {
		f.Subject = o.Subjects[0]
	}
	file, apiserver, err := o.build().Load(suites, &f.Setting, o.Plane)
	if err == nil && o.Plane == plane.Envtest {
		err = engine.Deploy(file, s.note)
	}
	if err != nil {
		return nil, fmt.Errorf("the subject of %s: %w", path, err)
	}
	names, err := namesOf(spec.Case{Suite: &spec.Suite{}, Subject: file}, f)
	names.APIServer, names.InCluster, names.Open = apiserver, file.Deployed(), o.Plane == plane.Existing
	if err = cmp.Or(err, f.Resolve(names)); err != nil {
		return nil, err
	}
	if file.Manifest != nil {
		engine.House(file.Manifest, f.Requirements[0].Applies(), f.Objects(), s.note)
	}
	terms := judge.NewTerms(timing.Factor(o.Factor), workload.DefaultTell, workload.DefaultRecover)
	terms.Deployed, terms.Services = file.Deployed(), f.Services.Names()
	for _, r := range f.Requirements {
		w := &workload.File{Setting: f.Setting}
		w.Given, w.Apply = r.Cast(f)
		c := step.Recipe{
			Workload: w, Baseline: &judge.Baseline{Terms: terms}, Key: rand.Text(),
			Scenario: &step.Scenario{Requirement: r, Follow: slices.Clip(f.Follow), FollowKinds: f.UnknownKinds, APIServer: apiserver},
		}.Case()
		if r.ExpectedFailure != "" {
			file.ExpectedFailures[c.ID()] = r.ExpectedFailure
		}
		c.Subject = file
		cases = append(cases, c)
	}
	return cases, nil
}

func (s *Selection) note(text string) {
	if !slices.Contains(s.Notes, text) {
		s.Notes = append(s.Notes, text)
	}
}
