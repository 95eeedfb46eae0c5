package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/stage"
)

// Select reads the subject files and picks the cases. It starts nothing; every error is the user's to correct.
func Select(suites []Suite, choice engine.Choice, kind plane.Kind) (*engine.Selection, error) {
	if err := choice.Level.Check(); err != nil {
		return nil, err
	}
	files, err := loadSubjects(suites, choice, kind)
	if err != nil {
		return nil, err
	}
	var cases []*stage.Case
	for i := range suites {
		for _, file := range files[suites[i].Name] {
			cases = append(cases, suites[i].Cases(file)...)
		}
	}
	return engine.Pick(cases, choice)
}

// loadSubjects returns the subjects of each chosen suite: those that were given, or else its reference.
func loadSubjects(suites []Suite, choice engine.Choice, kind plane.Kind) (map[string][]*subjectfile.File, error) {
	if choice.Binary != "" && len(choice.Subjects) != 1 {
		return nil, errors.New("--binary needs exactly one --subject")
	}
	var names []string
	for _, suite := range suites {
		names = append(names, suite.Name)
	}
	for _, name := range choice.Suites {
		if !slices.Contains(names, name) {
			return nil, errors.New(yamlfile.Unknown("suite", name, names))
		}
	}
	catalog := Catalog(suites)
	files := map[string][]*subjectfile.File{}
	for _, source := range choice.Subjects {
		file, err := subjectfile.Load(source, catalog)
		if err != nil {
			return nil, err
		}
		switch {
		case file.Deployed():
			return nil, fmt.Errorf("%s: install, image and inCluster are for sweeps and scenarios; a suite needs a command", source)
		case file.Suite == "":
			return nil, fmt.Errorf("%s: the key suite is missing; it must be one of %s", source, strings.Join(names, ", "))
		case len(choice.Suites) > 0 && !slices.Contains(choice.Suites, file.Suite):
			return nil, fmt.Errorf("%s is a subject of the suite %s, which --suite does not select", source, file.Suite)
		case slices.ContainsFunc(files[file.Suite], func(other *subjectfile.File) bool { return other.Name == file.Name }):
			return nil, fmt.Errorf("%s: another subject of the suite %s is also named %s", source, file.Suite, file.Name)
		}
		if err := engine.Bind(file, choice.Binary, suites[slices.Index(names, file.Suite)].APIServer, kind); err != nil {
			return nil, err
		}
		files[file.Suite] = append(files[file.Suite], file)
	}
	chosen := choice.Suites
	if len(chosen)+len(choice.Subjects) == 0 {
		chosen = names
	}
	for _, name := range chosen {
		if len(files[name]) == 0 {
			file, err := subjectfile.Load(engine.ReferencePrefix+name, catalog)
			if err != nil {
				return nil, err
			}
			files[name] = []*subjectfile.File{file}
		}
	}
	return files, nil
}
