// Package pin is telltale pin: it words a sweep's finding as a scenario that fails for as long as the finding stands.
package pin

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/command/sweep"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/printable"
)

// Options are the arguments and the flags of telltale pin.
type Options struct {
	Sweep, Finding string
	// Workload, if set, is where the sweep's workload file is now.
	Workload string
	// Dir, if set, is the folder to which paths are made relative.
	Dir string
}

// Print writes the scenario.
func Print(o Options, to io.Writer) error {
	exhibit, err := sweep.Find(o.Sweep, o.Finding)
	if err != nil {
		return err
	}
	source, err := filepath.Abs(cmp.Or(o.Workload, exhibit.File))
	if err != nil {
		return err
	}
	w, err := workload.Load(source, judge.Rules())
	if err != nil {
		return fmt.Errorf("%w\nif the sweep's workload has moved, give it with --workload", err)
	} else if err := o.relocate(w, source); err != nil {
		return err
	}
	requirement, err := translate(exhibit, w)
	if err != nil {
		return fmt.Errorf("%s cannot be pinned: %w", exhibit.ID, err)
	}
	f := scenario.File{Setting: w.Setting, Requirements: []scenario.Requirement{requirement}}
	f.Kind, f.Name, f.Done = scenario.Kind, printable.Slug(w.Name+" "+exhibit.ID), exhibit.Done
	text := &strings.Builder{}
	fmt.Fprintf(text, "# Pins the finding %s/%s.\n# %s\n", w.Name, exhibit.ID, printable.Command(command(exhibit.Flags)))
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(f), encoder.Close()); err != nil {
		return err
	}
	_, err = io.WriteString(to, text.String())
	return err
}

// command runs the scenario on the build that the sweep had.
func command(flags []string) []string {
	if i := slices.Index(flags, "--level"); i >= 0 {
		flags = slices.Delete(slices.Clone(flags), i, i+2)
	}
	return append([]string{"telltale", "run", "--scenario", "FILE"}, flags...)
}

// relocate makes a workload's paths hold anywhere, or in the folder Dir.
func (o Options) relocate(w *workload.File, source string) error {
	dir, err := filepath.Abs(o.Dir)
	move := func(path *string) {
		if *path = workload.Beside(source, *path); o.Dir != "" && err == nil {
			*path, err = filepath.Rel(dir, *path)
		}
	}
	if !slices.Contains(fixtures.Presets(), w.Subject) {
		move(&w.Subject)
	}
	for _, paths := range [][]string{w.GivenPaths, w.ApplyPaths, w.UpdatePaths} {
		for i := range paths {
			move(&paths[i])
		}
	}
	for name, service := range w.Services {
		move(&service.Dir)
		w.Services[name] = service
	}
	return err
}
