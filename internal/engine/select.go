package engine

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

// ReferencePrefix and a suite's name together make the name of the preset for that suite's reference.
const ReferencePrefix = "reference-"

// Choice is what a user asks to have checked.
type Choice struct {
	Suites, Subjects, Focus []string
	Binary                  string
	Level                   stage.Level
}

// Selection holds the cases that a Choice selects, in the order of the report.
type Selection struct {
	Cases []*stage.Case
	// NotRun are the ids of the chosen suites and level that the focus leaves out.
	NotRun []string
}

// Pick returns the cases that a choice's level and focus leave, and gives each a folder for its evidence.
func Pick(cases []*stage.Case, choice Choice) (*Selection, error) {
	selection, unmatched, times := &Selection{}, slices.Clone(choice.Focus), map[string]int{}
	for _, c := range cases {
		times[c.ID()]++
		inLevel := choice.Level == stage.Strict || c.Level == stage.Core
		focused := func(glob string) bool { return match.Glob(glob, c.ID()) || match.Glob(glob, c.Name) }
		unmatched = slices.DeleteFunc(unmatched, focused)
		c.Evidence = path.Join(report.EvidenceDir, c.ID())
		if times[c.ID()] > 1 {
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

// Bind decides which program is run as the subject.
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

// IsReference reports whether a subject is the preset of a reference, and telltale has yet to supply its program.
func IsReference(file *subjectfile.File) bool {
	return file.Dir == "" && file.Source == ReferencePrefix+file.Suite && file.Binary+file.Image == ""
}
