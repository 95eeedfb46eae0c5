package engine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/process/isolate"
	"github.com/telltale/telltale/internal/subject"
)

// Build holds the flags that choose which build of a workload's or scenario's subject is run.
type Build struct {
	Binary, Image string
	// Install replaces the installation that the subject file names.
	Install []string
	// Values are files of values for its charts. They come after those of the subject file.
	Values []string
	// Kubernetes is the version for which charts are rendered.
	Kubernetes string
	// Defect, if set, is the deliberate bug with which a reference is run.
	Defect string
}

// RerunFlags returns the flags that choose the same build again.
func (b Build) RerunFlags() []string {
	flags := AppendFlag(nil, "--binary", b.Binary, "")
	flags = AppendFlag(flags, "--image", b.Image, "")
	for _, path := range b.Install {
		flags = append(flags, "--install", path)
	}
	for _, path := range b.Values {
		flags = append(flags, "--values", path)
	}
	return AppendFlag(flags, "--defect", b.Defect, "")
}

// Load reads the subject of a setting, settles which programs it is, and reports whether it is an apiserver.
func (b Build) Load(suites subjectfile.Catalog, s *workload.Setting, kind plane.Kind) (file *subjectfile.File, apiserver bool, err error) {
	file, err = subjectfile.Load(s.Subject, suites)
	if err != nil {
		return nil, false, err
	}
	apiserver = suites[file.Suite].APIServer
	if err := file.ChooseBuild(b.Binary, b.Image); err != nil {
		return nil, apiserver, err
	}
	if file.Image != "" && (apiserver || kind != plane.Envtest) {
		return nil, apiserver, errors.New("an image can be run only as a controller on the plane envtest: give --binary")
	}
	if err := cmp.Or(file.CheckServices(s.Services.Variables()), b.bind(file, apiserver, kind)); err != nil {
		return nil, apiserver, err
	}
	if s.ControllerManager == nil && file.Manifest != nil {
		s.ControllerManager = new(file.Manifest.NeedsControllers())
	}
	if b.Defect != "" {
		file = file.With("defect", b.Defect)
	}
	file.ExpectedFailures = map[string]string{} // the file's are about a suite's requirements
	return file, apiserver, nil
}

func (b Build) bind(file *subjectfile.File, apiserver bool, kind plane.Kind) error {
	err := b.replaceInstallation(file)
	if b.Binary != "" || file.Image != "" {
		file.GoPackage = ""
	} else if file.GoPackage != "" && err == nil {
		b.Binary, err = subject.BuiltProgram(file.Path(file.GoPackage))
	}
	if err != nil {
		return err
	}
	switch {
	case len(file.InstallPaths) > 0:
		return file.Deploy(b.Binary)
	case len(file.ValuePaths) > 0:
		return fmt.Errorf("%s has no installation, and values are for a chart: give that with --install", file.Source)
	case len(file.Programs) > 0:
		return fmt.Errorf("%s has programs, which are for the containers of a manifest: give that with --install", file.Source)
	case file.Image != "":
		return nil
	}
	return Bind(file, b.Binary, apiserver, kind)
}

// replaceInstallation applies --install and --values to a subject file.
func (b Build) replaceInstallation(file *subjectfile.File) error {
	workDir, err := os.Getwd()
	absolute := func(paths []string) (whole []string) {
		for _, path := range paths {
			if !filepath.IsAbs(path) && path != install.Stdin {
				path = filepath.Join(workDir, path)
			}
			whole = append(whole, path)
		}
		return whole
	}
	if len(b.Install) > 0 {
		file.InstallPaths = absolute(b.Install)
		if !slices.ContainsFunc(b.Install, install.IsChart) {
			file.ValuePaths = nil // they were for the chart that has been replaced
		}
	}
	file.ValuePaths, file.Kubernetes = append(file.ValuePaths, absolute(b.Values)...), b.Kubernetes
	return err
}

// Deploy prepares a subject that runs as in a pod, and reports what cannot be provided for it here.
func Deploy(file *subjectfile.File, note func(string)) error {
	if !file.Deployed() {
		return nil
	}
	obstacle := subject.CanIsolate()
	file.Isolated = obstacle == nil
	if file.Isolated {
		file.FixedPorts = nil // each process has all ports to itself
	} else if file.Image != "" {
		return fmt.Errorf("an image needs private namespaces, which cannot be had here (%w); --binary works without them. %s", obstacle, isolate.Advice)
	} else {
		note(fmt.Sprintf("private namespaces cannot be had here (%v). So the subject has KUBECONFIG but no in-cluster token or namespace file, "+
			"finds a mounted file only through an argument, a variable or TMPDIR, has a flag for leader election turned off, "+
			"and binds this machine's ports, one trial at a time. %s", obstacle, isolate.Advice))
	}
	m := file.Manifest
	if m == nil {
		return nil
	} else if !file.Isolated {
		file.FixedPorts = append(file.FixedPorts, m.Ports()...)
	}
	if len(m.LeftOut) > 0 {
		note("left out of the manifest: " + strings.Join(m.LeftOut, "; "))
	}
	return subject.IssueCertificates(m)
}

// DefaultNamespace gives a namespace to the objects that have none. If the manifest confines the operator to one namespace for the
// first applied object of one of its kinds, that namespace is used.
func DefaultNamespace(m *install.Manifest, applied, all []*unstructured.Unstructured, note func(string)) {
	for _, first := range applied {
		crd := m.CRD(first.GroupVersionKind().GroupKind())
		if crd == nil {
			continue
		} else if home := m.WatchNamespace(crd); home != "" && first.GetNamespace() == "" {
			for _, o := range all {
				o.SetNamespace(cmp.Or(o.GetNamespace(), home))
			}
			note("objects with no namespace go into " + home + ", where the operator may watch them")
		}
		return
	}
}
