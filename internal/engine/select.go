package engine

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/spec"
)

// referencePrefix, before a suite's name, names the preset of that suite's reference.
const referencePrefix = "reference-"

// Choice is what a user asks to have checked.
type Choice struct {
	Suites, Subjects, Focus []string
	Binary                  string
	Level                   spec.Level
}

// Selection is the cases that a Choice comes to, in the order of the report.
type Selection struct {
	Cases []spec.Case
	// NotRun are the ids of the chosen suites and level that the focus leaves out.
	NotRun []string
}

// Select reads the subject files and picks the cases. It starts nothing; every error is the user's to correct.
func Select(suites []spec.Suite, choice Choice, kind plane.Kind) (*Selection, error) {
	if err := choice.Level.Check(); err != nil {
		return nil, err
	}
	files, err := loadSubjects(suites, choice, kind)
	if err != nil {
		return nil, err
	}
	var cases []spec.Case
	for i := range suites {
		for _, file := range files[suites[i].Name] {
			cases = append(cases, suites[i].Cases(file)...)
		}
	}
	return Pick(cases, choice)
}

// Pick returns the cases that a choice's level and focus leave, and gives each a folder for its evidence.
func Pick(cases []spec.Case, choice Choice) (*Selection, error) {
	selection, unmatched, times := &Selection{}, slices.Clone(choice.Focus), map[string]int{}
	for _, c := range cases {
		times[c.ID()]++
		inLevel := choice.Level == spec.Strict || c.Requirement.Level == spec.Core
		focused := func(glob string) bool { return Matches(glob, c.ID()) || Matches(glob, c.Requirement.Name) }
		unmatched = slices.DeleteFunc(unmatched, focused)
		if c.Evidence = path.Join(report.EvidenceDir, c.ID()); times[c.ID()] > 1 {
			c.Evidence += fmt.Sprint(".", times[c.ID()])
		}
		if slices.ContainsFunc(choice.Focus, focused) || len(choice.Focus) == 0 && inLevel {
			selection.Cases = append(selection.Cases, c)
		} else if inLevel && times[c.ID()] == 1 {
			selection.NotRun = append(selection.NotRun, c.ID())
		}
	}
	if len(unmatched) > 0 {
		return nil, fmt.Errorf("--focus matches nothing in the selected suites: %s", yamlfile.Unknown("requirement id", unmatched[0], slices.Sorted(maps.Keys(times))))
	}
	return selection, nil
}

// Matches is path.Match with a * that also crosses the slash.
func Matches(glob, id string) bool {
	ok, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(id, "/", "\x00"))
	return ok
}

// loadSubjects returns the subjects of each chosen suite: those that were given, or else its reference.
func loadSubjects(suites []spec.Suite, choice Choice, kind plane.Kind) (map[string][]*subjectfile.File, error) {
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
	catalog := spec.Catalog(suites)
	files := map[string][]*subjectfile.File{}
	for _, source := range choice.Subjects {
		file, err := subjectfile.Load(source, catalog)
		if err != nil {
			return nil, err
		}
		switch {
		case file.Deployed():
			return nil, fmt.Errorf("%s: install and inCluster are for sweeps and scenarios; a suite needs a command", source)
		case file.Suite == "":
			return nil, fmt.Errorf("%s: the key suite is missing; it must be one of %s", source, strings.Join(names, ", "))
		case len(choice.Suites) > 0 && !slices.Contains(choice.Suites, file.Suite):
			return nil, fmt.Errorf("%s is a subject of the suite %s, which --suite does not select", source, file.Suite)
		case slices.ContainsFunc(files[file.Suite], func(other *subjectfile.File) bool { return other.Name == file.Name }):
			return nil, fmt.Errorf("%s: another subject of the suite %s is also named %s", source, file.Suite, file.Name)
		}
		if err := Bind(file, choice.Binary, suites[slices.Index(names, file.Suite)].APIServer, kind); err != nil {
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
			file, err := subjectfile.Load(referencePrefix+name, catalog)
			if err != nil {
				return nil, err
			}
			files[name] = []*subjectfile.File{file}
		}
	}
	return files, nil
}

// Bind settles which program a subject is.
func Bind(file *subjectfile.File, binary string, apiserver bool, kind plane.Kind) error {
	switch {
	case binary != "":
		return file.SetBinary(binary)
	case IsReference(file):
		return nil
	case file.NeedsBinary() && kind == plane.Existing && file.Dir == "":
		file.Command = nil // a preset with no binary stands for its operator as deployed
	case file.NeedsBinary():
		return fmt.Errorf("%s uses ${BINARY}: give the program with --binary", file.Source)
	case len(file.Command) == 0 && !apiserver && kind != plane.Existing:
		return fmt.Errorf("%s has no command: give one, or --binary, or check a deployed controller with --plane existing", file.Source)
	}
	return nil
}

// IsReference reports whether a subject is a reference's preset, whose program is still for us to supply.
func IsReference(file *subjectfile.File) bool {
	return file.Dir == "" && file.Source == referencePrefix+file.Suite && file.Binary == ""
}
