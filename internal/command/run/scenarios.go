package run

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/timing"
	"github.com/telltale/telltale/internal/trial"
)

// Selection holds the cases that the options select.
type Selection struct {
	*engine.Selection
	// Notes are printed before the cases run.
	Notes []string
	// files has the path of each scenario, by its name.
	files map[string]string
}

// Select reads the subjects and the scenarios, and picks the cases. It starts no plane; every error is the user's to correct.
func (o Options) Select(suites []conformance.Suite) (s Selection, err error) {
	switch {
	case len(o.Scenarios) == 0 && (len(o.Install) > 0 || o.Defect != ""):
		return s, errors.New("--install goes with --scenario; a suite needs a subject with a command")
	case len(o.Scenarios) == 0 && len(o.Values) > 0:
		return s, errors.New("--values goes with --scenario, for a subject that is installed from a chart")
	case len(o.Scenarios) == 0 && o.Image != "":
		return s, errors.New("--image goes with --scenario; a suite needs --binary")
	case len(o.Scenarios) == 0:
		s.Selection, err = conformance.Select(suites, o.Choice, o.Plane)
		return s, err
	case len(o.Subjects) > 1:
		return s, errors.New("--scenario takes one --subject, in place of the files' own")
	}
	var cases []*stage.Case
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
	err = errors.Join(err, o.Level.Check())
	if err == nil {
		s.Selection, err = engine.Pick(slices.DeleteFunc(cases, func(c *stage.Case) bool { return len(o.Suites) > 0 && !slices.Contains(o.Suites, c.Suite) }), o.Choice)
	}
	return s, err
}

// load returns a case for each requirement of a scenario.
func (s *Selection) load(o Options, suites []conformance.Suite, path string) (cases []*stage.Case, err error) {
	sc, err := trial.LoadScenario(path)
	if err != nil {
		return nil, err
	}
	if other := s.files[sc.Name]; other != "" {
		return nil, fmt.Errorf("%s: %s has the name %s too, with which the ids of both would begin", path, other, sc.Name)
	}
	s.files[sc.Name] = path
	if len(o.Subjects) > 0 {
		sc.Subject = o.Subjects[0]
	}
	file, apiserver, err := o.build().Load(conformance.Catalog(suites), &sc.Setting, o.Plane)
	if err == nil && o.Plane == plane.Envtest {
		err = engine.Deploy(file, s.note)
	}
	if err != nil {
		return nil, fmt.Errorf("the subject of %s: %w", path, err)
	}
	names, err := sc.NamesFor(file)
	if err != nil {
		return nil, err
	}
	names.APIServer, names.Open = apiserver, o.Plane == plane.Existing
	if err := sc.Check(names); err != nil {
		return nil, err
	}
	if file.Manifest != nil {
		engine.DefaultNamespace(file.Manifest, sc.FirstApplied(), sc.Objects(), s.note)
	}
	for i, job := range sc.Jobs(trial.Terms(&sc.File.File, file, timing.Factor(o.Factor)), apiserver) {
		c := job.Case(file)
		if reason := sc.Requirements[i].ExpectedFailure; reason != "" {
			file.ExpectedFailures[c.ID()] = reason
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func (s *Selection) note(text string) {
	if !slices.Contains(s.Notes, text) {
		s.Notes = append(s.Notes, text)
	}
}
