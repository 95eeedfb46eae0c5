// Package initialize is telltale init: it writes the subject file and the workload for an operator.
package initialize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/subject"
)

// Options are the flags of telltale init.
type Options struct {
	Install, Values, Apply, Given []string
	Binary, Image, Namespace, Dir string

	// goPackage and samples have no flag, and are found in the project.
	goPackage string
	samples   []string
}

const (
	subjectName  = "subject.yaml"
	workloadName = "workload.yaml"
)

// Run checks what it is given, and then writes both files or neither.
func Run(ctx context.Context, o Options, stdout io.Writer) error {
	for _, name := range []string{subjectName, workloadName} {
		if _, err := os.Lstat(filepath.Join(o.Dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is there already, and init overwrites nothing: remove it, or give another --dir", filepath.Join(o.Dir, name))
		}
	}
	temporary, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { _ = temporary.Remove() }() // the next run removes what is left
	paths, err := newPaths(o.Dir, temporary.Path)
	if err != nil {
		return err
	}
	o, err = o.withProject(paths.note)
	if err != nil {
		return err
	}
	o.Install, o.Values = paths.copyExternal("install", o.Install), paths.copyExternal("values", o.Values)
	o.Given, o.Apply = paths.copyExternal("given", o.Given), paths.copyExternal("apply", o.Apply)
	if paths.err != nil {
		return paths.err
	}
	file, err := o.subject()
	if err != nil {
		return err
	}
	o, given, applied, err := o.withSamples(file.Manifest, paths)
	if err != nil {
		return err
	}
	var source binaries.Source
	source.ShowOn(stdout, nil)
	if err := subject.FetchImage(ctx, file, source); err != nil {
		return err
	}
	programs := paths.ofPrograms(file)
	files := o.render(file, programs, applied[0].GetKind(), paths)
	maps.Copy(files, paths.copies)
	if paths.err != nil {
		return paths.err
	}
	if err := writeNew(o.Dir, files); err != nil {
		return err
	}
	present := slices.Concat(given, applied)
	return o.report(stdout, file, paths.notes, slices.Concat(problemsOf(file.Manifest, present, present), adviceOnStatus(file.Manifest, applied), adviceOnCommand(file, programs)))
}

// subject renders the installation, and finds the containers that the operator's program is for. It builds nothing.
func (o Options) subject() (file *subjectfile.File, err error) {
	file = &subjectfile.File{
		Source: "init", InstallPaths: o.Install, ValuePaths: o.Values, Namespace: o.Namespace, GoPackage: o.goPackage, Kubernetes: binaries.Source{}.Release(),
	}
	if o.goPackage != "" {
		o.Binary, err = subject.BuiltProgram(o.goPackage)
	}
	if err := cmp.Or(err, file.ChooseBuild(o.Binary, o.Image)); err != nil {
		return nil, err
	}
	if err := file.Deploy(o.Binary); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "init: "))
	}
	file.Name = file.Manifest.Containers[0].Deployment
	if o.goPackage != "" {
		return file, nil
	}
	return file, subject.CheckProgram(file)
}

// withSamples chooses the sample unless --apply gives it, and adds the other samples of its kind. It returns the checked objects.
func (o Options) withSamples(m *install.Manifest, paths *paths) (_ Options, given, applied []*unstructured.Unstructured, err error) {
	shipped := findSamples(m, o.Apply, paths)
	if len(o.Apply) == 0 {
		given, _, err = workload.Objects(o.Given, nil)
		if err != nil {
			return o, nil, nil, err
		}
		chosen, needed, err := shipped.choose(given)
		if err != nil {
			return o, nil, nil, err
		}
		o.Apply = []string{chosen.path}
		paths.note("the sample is " + paths.describe(chosen.path) + "; --apply gives another")
		for _, one := range needed {
			o.Given = append(o.Given, one.path)
			paths.note(paths.describe(one.path) + " is given, since it has an object that the workload names")
		}
	}
	given, applied, err = workload.Objects(o.Given, o.Apply)
	if err == nil {
		err = checkObjects(m, slices.Concat(given, applied))
	}
	o.samples = shipped.others(applied, slices.Concat(given, applied))
	if len(o.samples) > 0 {
		paths.note("the trials of other specs take values from " + printable.Count(len(o.samples), "other sample"))
	}
	return o, given, applied, err
}

// report says what was chosen and written, and what is likely to stop the sweep.
func (o Options) report(stdout io.Writer, file *subjectfile.File, notes []string, warnings []advice) error {
	lines := slices.Clone(notes)
	for _, c := range file.Manifest.Containers {
		lines = append(lines, fmt.Sprintf("%s runs as the container %s", strings.Replace(c.Program, subjectfile.Binary, cmp.Or(o.Binary, "the program"), 1), c))
	}
	for _, what := range file.Manifest.LeftOut {
		lines = append(lines, "left out: "+what)
	}
	for _, warning := range warnings {
		lines = append(lines, "warning: "+warning.text)
		for _, line := range warning.lines {
			lines = append(lines, "    "+line)
		}
	}
	for _, line := range lines {
		_, _ = fmt.Fprintln(stdout, printable.Line(line))
	}
	_, err := fmt.Fprintf(stdout, "wrote %s and %s. Next:\n  %s\n", filepath.Join(o.Dir, subjectName), filepath.Join(o.Dir, workloadName),
		printable.Command([]string{engine.Program(), "sweep", filepath.Join(o.Dir, workloadName)}))
	return err
}

func writeNew(dir string, files map[string]string) (err error) {
	err = os.MkdirAll(dir, 0o755)
	var written []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		var f *os.File
		if err == nil {
			f, err = os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissionsOf(name))
		}
		if err == nil {
			_, err = f.WriteString(files[name])
			written, err = append(written, f.Name()), errors.Join(err, f.Close())
		}
	}
	for _, path := range written {
		if err != nil {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// permissionsOf keeps a copy of the user's objects private, since it may have Secrets.
func permissionsOf(name string) fs.FileMode {
	if name == subjectName || name == workloadName {
		return 0o644
	}
	return 0o600
}
