// Package pin is telltale pin: it prints the trial of a sweep's finding, with its rule, as a scenario that fails for as long as the finding stands.
package pin

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/sweep"
	"github.com/telltale/telltale/internal/trial"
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
	found, err := sweep.Find(o.Sweep, o.Finding)
	if err != nil {
		return err
	}
	source, err := filepath.Abs(cmp.Or(o.Workload, found.File))
	if err != nil {
		return err
	}
	w, err := workload.Load(source, rule.Names())
	if err != nil {
		return fmt.Errorf("%w\nif the sweep's workload has moved, give it with --workload", err)
	}
	if err := o.relocate(w, source); err != nil {
		return err
	}
	f, err := scenarioOf(found, w)
	if err != nil {
		return fmt.Errorf("%s cannot be pinned: %w", found.ID, err)
	}
	text := &strings.Builder{}
	fmt.Fprintf(text, "# Pins the finding %s/%s.\n# %s\n", w.Name, found.ID, printable.Command(command(found.Flags)))
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(f), encoder.Close()); err != nil {
		return err
	}
	_, err = io.WriteString(to, text.String())
	return err
}

// scenarioOf returns the workload as a scenario, with the finding's trial as its one requirement.
func scenarioOf(found *sweep.Found, w *workload.File) (*scenario.File, error) {
	steps := found.Planned.Steps
	for _, clean := range trial.CleanRuns(trial.Phases(w), found.Terms) {
		if clean.Name == found.Run.Trial {
			steps = clean.Steps
		}
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("this release does not plan its trial, %s; sweep again", found.Run.Trial)
	}
	r := scenario.Requirement{ID: found.Rule.Name, Says: found.Rule.Sentence, Rules: []string{found.Rule.Name}, Strict: found.Terms.Strict, Usual: found.Usual}
	r.Steps = make([]yaml.Node, len(steps))
	for i, s := range steps {
		if err := r.Steps[i].Encode(s); err != nil {
			return nil, err
		}
	}
	f := &scenario.File{File: *w, Requirements: []scenario.Requirement{r}}
	f.Kind, f.Name, f.Done, f.Accepted = scenario.Kind, printable.Slug(w.Name+" "+found.ID), found.Done, accepted(found, w)
	if slices.ContainsFunc(w.Apply, func(o *unstructured.Unstructured) bool { return !slices.Contains(found.AppliedKinds, o.GetKind()) }) {
		f.AppliedKinds = found.AppliedKinds
	}
	return f, nil
}

// accepted returns the findings that must not fail the scenario: the others of the same trial, and those that the workload accepts.
// An entry that would accept the pinned finding itself is left out.
func accepted(found *sweep.Found, w *workload.File) workload.Accepted {
	all := workload.Accepted{}
	for glob, reason := range w.Accepted {
		all[strings.TrimPrefix(glob, w.Name+"/")] = reason
	}
	for _, id := range found.Beside {
		all[id] = cmp.Or(all[id], "another finding of the sweep")
	}
	maps.DeleteFunc(all, func(glob, _ string) bool {
		return slices.ContainsFunc(found.Members, func(id string) bool { return match.Glob(glob, id) || match.Glob(glob, rule.InformerCounterpart(id)) })
	})
	return all
}

// command runs the scenario on the build that the sweep had.
func command(flags []string) []string {
	flags = slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return flag == "--real-time" })
	for _, name := range []string{"--level", "--base"} {
		if i := slices.Index(flags, name); i >= 0 {
			flags = slices.Delete(flags, i, i+2)
		}
	}
	return append([]string{"telltale", "run", "--scenario", "FILE"}, flags...)
}

// relocate makes a workload's paths hold anywhere, or in the folder Dir.
func (o Options) relocate(w *workload.File, source string) error {
	dir, err := filepath.Abs(o.Dir)
	move := func(path *string) {
		*path = workload.Beside(source, *path)
		if o.Dir != "" && err == nil {
			*path, err = filepath.Rel(dir, *path)
		}
	}
	if !slices.Contains(fixtures.Presets(), w.Subject) {
		move(&w.Subject)
	}
	lists := [][]string{w.GivenPaths, w.ApplyPaths, w.SamplePaths}
	for _, item := range w.UpdateItems {
		lists = append(lists, item.Files)
	}
	for _, paths := range lists {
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
