// Package subjectfile reads the file that says how to run a subject.
package subjectfile

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

// File is a subject file, with what it refers to read in. docs/subjects.md describes its keys.
type File struct {
	// APIVersion is the version of the file format.
	APIVersion string `yaml:"apiVersion"`
	// Kind says what the file is.
	Kind string `yaml:"kind"`
	// Name is the subject's name in reports. The default is the file's.
	Name string `yaml:"name"`
	// Suite is the suite that checks it. It is required, except in a sweep or a scenario.
	Suite string `yaml:"suite"`
	// Command is the program and its arguments. No shell is involved.
	Command []string `yaml:"command"`
	// InstallPaths lists manifests, charts, kustomize folders, OLM bundles or Crossplane packages, for a sweep or a scenario.
	InstallPaths []string `yaml:"install"`
	// ValuePaths lists files of values for the charts.
	ValuePaths []string `yaml:"values" json:",omitempty"`
	// Namespace is where a chart, a bundle or a package is installed, and where a manifest's objects go if they name none.
	Namespace string `yaml:"namespace" json:",omitempty"`
	// Image is the container image to run, in a sweep or a scenario: a registry's reference, an OCI layout's folder or a docker save
	// file. ${BINARY} then stands for it.
	Image string `yaml:"image" json:",omitempty"`
	// GoPackage is the folder of a main package, which each sweep or scenario builds as ${BINARY}, unless it is given another build.
	GoPackage string `yaml:"goPackage" json:",omitempty"`
	// Programs has the program that runs in place of each container, by CONTAINER or DEPLOYMENT/CONTAINER.
	Programs map[string]string `yaml:"programs"`
	// InCluster gives the command a pod's variables and token files, in a sweep or a scenario. The key install implies it.
	InCluster bool `yaml:"inCluster"`
	// Env is added to the subject's environment.
	Env map[string]string `yaml:"env"`
	// PassEnv names the variables of telltale's own environment that the subject gets.
	PassEnv []string `yaml:"passEnv" json:",omitempty"`
	// Files are written into ${WORKDIR}, by relative path. With install or inCluster, a path may be absolute.
	Files map[string]string `yaml:"files"`
	// CRDPaths lists files or folders of CRDs. The default is the suite's own.
	CRDPaths []string `yaml:"crds"`
	// FixedPorts are ports that the subject cannot be told to move.
	FixedPorts []int `yaml:"fixedPorts"`
	// RBAC is the subject's permissions, granted cluster-wide. The default is cluster-admin.
	RBAC *RBAC `yaml:"rbac"`
	// Webhook is where the subject serves its validating webhook.
	Webhook *Webhook `yaml:"webhook"`
	// User is a deployed controller's name in the audit log.
	User string `yaml:"user"`
	// AnnotationPrefix is the prefix of an apiserver's audit annotations. The default is openshift.io.
	AnnotationPrefix string `yaml:"annotationPrefix"`
	// ObjectAnnotations are put on each object that is created for the subject to act on.
	ObjectAnnotations map[string]string `yaml:"objectAnnotations"`
	// ExpectedFailures has the ids of requirements that must fail, each with the reason.
	ExpectedFailures map[string]string `yaml:"expectedFailures"`

	// Source is the preset's name or the file's path, as the user gave it.
	Source string `yaml:"-"`
	// Dir is the file's folder; a preset has none.
	Dir string `yaml:"-"`
	// Binary is the value of ${BINARY}.
	Binary string `yaml:"-"`
	// CRDs are those of CRDPaths, and Rules those of RBAC.
	CRDs  []*apiextensionsv1.CustomResourceDefinition `yaml:"-"`
	Rules []rbacv1.PolicyRule                         `yaml:"-"`
	// Kubernetes is the version for which Deploy renders charts.
	Kubernetes string `yaml:"-" json:"-"`
	// Manifest is that of InstallPaths, once Deploy has read it.
	Manifest *install.Manifest `yaml:"-"`
	// Unpacked is Image, once it has been fetched.
	Unpacked *Image `yaml:"-" json:",omitempty"`
	// Isolated is set for a deployed subject on a system that gives it private namespaces.
	Isolated bool `yaml:"-"`
}

// RBAC is the permissions that a subject ships with. They are granted cluster-wide.
type RBAC struct {
	// Rules are written as in a ClusterRole.
	Rules []Rule `yaml:"rules"`
	// Files lists files or folders of ClusterRoles.
	Files []string `yaml:"files"`
}

// Rule is an RBAC policy rule.
type Rule struct {
	// Verbs are what is allowed, such as get or list.
	Verbs []string `yaml:"verbs"`
	// APIGroups are the groups of the resources. The core group is "".
	APIGroups []string `yaml:"apiGroups"`
	// Resources are plurals, such as pods or pods/eviction.
	Resources []string `yaml:"resources"`
	// ResourceNames narrows the rule to the objects with these names.
	ResourceNames []string `yaml:"resourceNames"`
	// NonResourceURLs are paths such as /metrics.
	NonResourceURLs []string `yaml:"nonResourceURLs"`
}

// Webhook is where a subject serves its validating webhook.
type Webhook struct {
	// Port is a number or a ${PORT_n}.
	Port string `yaml:"port"`
	// Path begins with a slash.
	Path string `yaml:"path"`
}

// Catalog holds the suites, by name, against which a file is checked.
type Catalog map[string]Suite

// Suite is what a subject file needs to know about a suite.
type Suite struct {
	// IDs are those of its requirements.
	IDs []string
	// APIServer is set if its subject is an apiserver, and not a controller.
	APIServer bool
}

// Load reads the preset of that name, or else the file.
func Load(source string, catalog Catalog) (*File, error) {
	if data, ok := fixtures.Preset(source); ok {
		return Parse(source, "", data, catalog)
	}
	data, err := yamlfile.Read(source, yamlfile.MaxSize)
	if errors.Is(err, os.ErrNotExist) && !strings.ContainsAny(source, "./") {
		return nil, fmt.Errorf("%s (there is no such file either)", yamlfile.Unknown("preset", source, fixtures.Presets()))
	} else if err != nil {
		return nil, fmt.Errorf("reading the subject file: %w", err)
	}
	dir, err := filepath.Abs(filepath.Dir(source))
	if err != nil {
		return nil, err
	}
	return Parse(source, dir, data, catalog)
}

// Parse reads a subject file's content. Its paths are relative to dir.
func Parse(source, dir string, data []byte, catalog Catalog) (*File, error) {
	f := &File{}
	document, err := yamlfile.Decode(source, "Subject", data, f)
	if err != nil {
		return nil, err
	}
	f.Source, f.Dir = source, dir
	if f.Name == "" {
		f.Name = strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
	}
	v := validator{f, document}
	if err := errors.Join(v.header(), v.suite(catalog), v.process(), v.deployed(), v.crds(), v.rbac()); err != nil {
		return nil, err
	}
	return f, nil
}

// texts returns every text in which variables are replaced, by its place in the file.
func (f *File) texts(yield func(place []string, text string) bool) {
	more := true
	for i, arg := range f.Command {
		more = more && yield([]string{"command", fmt.Sprint(i)}, arg)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Programs)) {
		more = more && yield([]string{"programs", name}, f.Programs[name])
	}
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		more = more && yield([]string{"env", name}, f.Env[name])
	}
	for _, name := range slices.Sorted(maps.Keys(f.Files)) {
		more = more && yield([]string{"files", name}, f.Files[name])
	}
	if more && f.Webhook != nil {
		yield([]string{"webhook", "port"}, f.Webhook.Port)
	}
}

// variables lists the variables that the file uses.
func (f *File) variables() []string {
	used := map[string]bool{}
	for _, text := range f.texts {
		_, _ = Expand(text, func(name string) string { used[name] = true; return "" })
	}
	return slices.Sorted(maps.Keys(used))
}

// Sets reports whether the file gives a variable a value, which then replaces the manifest's.
func (f *File) Sets(name string) bool {
	_, written := f.Env[name]
	_, exported := os.LookupEnv(name)
	return written || exported && slices.Contains(f.PassEnv, name)
}

// NeedsBinary reports whether the file uses ${BINARY}.
func (f *File) NeedsBinary() bool { return slices.Contains(f.variables(), varBinary) }

// SetBinary gives ${BINARY} its value. A file with no command then runs just that.
func (f *File) SetBinary(path string) error {
	if !f.Starts() {
		f.Command = []string{Binary}
	}
	if !f.NeedsBinary() {
		return fmt.Errorf("%s does not use ${BINARY}, so the binary %s would not be the one checked", f.Source, path)
	}
	return f.locate(path)
}

func (f *File) locate(path string) error {
	if _, err := os.Stat(path); err != nil && !strings.Contains(path, "/") {
		if found, err := exec.LookPath(path); err == nil {
			path = found
		}
	}
	var err error
	f.Binary, err = filepath.Abs(path)
	return err
}

// With returns a copy of a reference that runs with a flag such as --defect=NAME, and goes by that name too.
func (f *File) With(flag, name string) *File {
	other := *f
	other.Name, other.Command = f.Name+"+"+name, append(slices.Clip(f.Command), "--"+flag+"="+name)
	return &other
}

// Path makes a path that the file names relative to the working directory.
func (f *File) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.Dir, name)
}
