// Package initialize is telltale init: it writes the subject file and the workload for an operator's manifest and binary.
package initialize

import (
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

	"github.com/telltale/telltale/internal/engine"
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
	o.Install, o.Given, o.Apply = paths.copyExternal("install", o.Install), paths.copyExternal("given", o.Given), paths.copyExternal("apply", o.Apply)
	o.Values = paths.copyExternal("values", o.Values)
	if paths.err != nil {
		return paths.err
	}
	file := &subjectfile.File{Source: "init", InstallPaths: o.Install, ValuePaths: o.Values, Namespace: o.Namespace, Kubernetes: binaries.Source{}.Release()}
	if err := file.ChooseBuild(o.Binary, o.Image); err != nil {
		return err
	}
	if err := file.Deploy(o.Binary); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "init: "))
	}
	file.Name = file.Manifest.Containers[0].Deployment
	if err := subject.CheckProgram(file); err != nil {
		return err
	}
	given, applied, err := workload.Objects(o.Given, o.Apply)
	if err == nil {
		err = checkObjects(file.Manifest, slices.Concat(given, applied))
	}
	if err != nil {
		return err
	}
	var source binaries.Source
	source.ShowOn(stdout, nil)
	if err := subject.FetchImage(ctx, file, source); err != nil {
		return err
	}
	files := o.render(file, applied[0].GetKind(), paths)
	maps.Copy(files, paths.copies)
	if paths.err != nil {
		return paths.err
	}
	if err := writeNew(o.Dir, files); err != nil {
		return err
	}
	for _, note := range paths.notes {
		_, _ = fmt.Fprintln(stdout, printable.Line(note))
	}
	for _, c := range file.Manifest.Containers {
		_, _ = fmt.Fprintln(stdout, printable.Line(fmt.Sprintf("%s runs as the container %s", strings.Replace(c.Program, subjectfile.Binary, o.Binary, 1), c)))
	}
	for _, what := range file.Manifest.LeftOut {
		_, _ = fmt.Fprintln(stdout, "left out:", printable.Line(what))
	}
	_, err = fmt.Fprintf(stdout, "wrote %s and %s. Next:\n  %s\n", filepath.Join(o.Dir, subjectName), filepath.Join(o.Dir, workloadName),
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
