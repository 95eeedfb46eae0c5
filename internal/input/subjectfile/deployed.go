package subjectfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/telltale/telltale/internal/input/install"
)

// Deployed reports whether the subject runs as in a pod.
func (f *File) Deployed() bool { return f.InCluster || len(f.InstallPaths) > 0 || f.Image != "" }

// Starts reports whether telltale starts the subject.
func (f *File) Starts() bool { return len(f.Command) > 0 || len(f.InstallPaths) > 0 || f.Image != "" }

func (v validator) deployed() error {
	for name, program := range v.Programs {
		if program == "" {
			return v.Errorf(at("programs", name), "the program of %s is empty: give a path, or ${BINARY}", name)
		}
	}
	if len(v.Programs) > 0 && len(v.Command) > 0 {
		return v.Errorf(at("programs"), "give programs or command, not both: command is for a manifest with one program, and replaces its arguments")
	}
	return nil
}

// paths applies Path to each name but that of standard input.
func (f *File) paths(names []string) (paths []string) {
	for _, name := range names {
		if name != install.Stdin {
			name = f.Path(name)
		}
		paths = append(paths, name)
	}
	return paths
}

// Deploy reads the manifest, and decides which of its containers run and with which programs. binary is the value of --binary, if
// any.
func (f *File) Deploy(binary string) (err error) {
	if f.RBAC != nil || f.Webhook != nil {
		return fmt.Errorf("%s: with install, permissions and webhooks come from the manifest: leave rbac and webhook out", f.Source)
	}
	if problems := validation.IsDNS1123Label(f.Namespace); f.Namespace != "" && len(problems) > 0 {
		return fmt.Errorf("%s: the namespace must be lower-case letters, digits and dashes, not %q", f.Source, f.Namespace)
	}
	f.Manifest, err = install.Source{Paths: f.paths(f.InstallPaths), Values: f.paths(f.ValuePaths), Namespace: f.Namespace, Kubernetes: f.Kubernetes}.Read()
	if err != nil {
		return err
	}
	var programs map[string]string
	if f.Image != "" {
		programs, err = f.imagePrograms()
	} else {
		programs, err = f.binaryPrograms(binary)
	}
	if err == nil {
		err = f.Manifest.Choose(programs)
	}
	if err == nil && len(f.Command) > 0 && len(f.Manifest.Containers) > 1 {
		err = errors.New("command is for a manifest with one program, and this one has several: use programs")
	}
	for _, c := range f.Manifest.Containers {
		if err == nil && len(f.Command) == 0 && !f.InImage(&c) {
			_, err = c.Arguments(f.fillProgram(c.Program))
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.Source, err)
	}
	return nil
}

// binaryPrograms returns the program of each container that runs, where the subject has no image.
func (f *File) binaryPrograms(binary string) (programs map[string]string, err error) {
	if binary != "" {
		f.replaceOnlyProgram()
	}
	switch unnamed := len(f.Programs)+len(f.Command) == 0; {
	case binary == "" && (unnamed || f.NeedsBinary()):
		return nil, errors.New("give the program with --binary or --image, or name it under programs")
	case unnamed:
		err = f.locate(binary)
		if err == nil {
			f.Programs, err = f.Manifest.Match(f.Binary, Binary)
		}
	case binary != "":
		err = f.SetBinary(binary)
	}
	if err == nil && len(f.Command) > 0 {
		return f.Manifest.Match(f.fillProgram(f.Command[0]), f.Command[0])
	}
	return f.Programs, err
}

// replaceOnlyProgram lets --binary or --image take the place of the program, if the file names only one, as init writes it.
func (f *File) replaceOnlyProgram() {
	if distinct := slices.Compact(slices.Sorted(maps.Values(f.Programs))); !f.NeedsBinary() && len(distinct) == 1 {
		for name := range f.Programs {
			f.Programs[name] = Binary
		}
	}
}

// fillProgram replaces the variables in the path of a program.
func (f *File) fillProgram(path string) string {
	return f.Filler(Values{Ports: make([]int, len(f.PortNames()))})(path)
}
