package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/printable"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Source says where an installation comes from.
type Source struct {
	// Paths are manifests or folders of them, charts, kustomizations, OLM bundles, Crossplane packages, or Stdin.
	Paths []string
	// Values are files of values for each chart.
	Values []string
	// Namespace is where the operator is installed, unless the objects say so themselves. It may be empty.
	Namespace string
	// Kubernetes is the version for which charts are rendered. If it is empty, helm takes its own default.
	Kubernetes string
}

// Read renders the installation, and sorts it.
func (s Source) Read() (*Manifest, error) {
	if len(s.Values) > 0 && !slices.ContainsFunc(s.Paths, IsChart) {
		return nil, fmt.Errorf("values are for a chart, and there is none in %s", strings.Join(s.Paths, ", "))
	}
	var objects []*unstructured.Unstructured
	digest := sha256.New()
	for _, path := range s.Paths {
		more, err := s.objectsOf(path)
		if err != nil {
			return nil, err
		} else if len(more) == 0 {
			return nil, fmt.Errorf("%s is empty: it holds no object. Did the command that was to print it fail?", path)
		}
		objects = append(objects, more...)
		// Many charts generate a certificate or a password, and so render differently each time.
		if IsChart(path) {
			err = digestFiles(digest, append([]string{path}, s.Values...))
		} else {
			_, err = digest.Write(printable.JSON(more))
		}
		if err != nil {
			return nil, err
		}
	}
	m := &Manifest{Digest: digest.Sum(nil)}
	if err := m.sort(objects, s.Namespace); err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(s.Paths, ", "), err)
	}
	return m, nil
}

// NeedsRendering reports whether a path is more than a manifest or a folder of manifests.
func NeedsRendering(path string) bool {
	return IsChart(path) || folderOf(path, kustomizations...) != "" || folderOf(path, crossplaneFile) != "" || isBundle(path)
}

func (s Source) objectsOf(path string) ([]*unstructured.Unstructured, error) {
	kustomization, provider := folderOf(path, kustomizations...), folderOf(path, crossplaneFile)
	switch {
	case path == Stdin:
		data, err := ReadStdin()
		if err != nil {
			return nil, err
		}
		return parse("standard input", data)
	case IsChart(path):
		return s.renderChart(path)
	case kustomization != "":
		return renderKustomization(kustomization)
	case provider != "":
		return readTree(provider)
	case isBundle(path):
		return manifest.Read(filepath.Join(path, bundleManifests))
	}
	objects, err := manifest.Read(path)
	if errors.Is(err, fs.ErrNotExist) && strings.Contains(path, ":/") {
		return nil, fmt.Errorf("%w; telltale downloads no installation: get it first, as with helm pull", err)
	} else if err != nil && hasTemplates(path) {
		return nil, fmt.Errorf("%w; it has {{ in it, so if it is one of a chart's templates, give the folder with Chart.yaml", err)
	}
	return objects, err
}

// ReadStdin returns all of standard input, however often it is called.
var ReadStdin = sync.OnceValues(func() ([]byte, error) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, errors.New("- stands for standard input, which is a terminal: pipe the manifest in")
	}
	return yamlfile.ReadFrom("standard input", os.Stdin, manifest.MaxSize)
})

func parse(name string, data []byte) ([]*unstructured.Unstructured, error) {
	objects, err := manifest.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return objects, nil
}

// folderOf returns the folder that has a file of one of the names, if path is such a folder or such a file. Otherwise it returns "".
func folderOf(path string, names ...string) string {
	for _, name := range names {
		if isFile(filepath.Join(path, name)) {
			return path
		} else if filepath.Base(path) == name && isFile(path) {
			return filepath.Dir(path)
		}
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func hasTemplates(path string) bool {
	files, _ := filepath.Glob(filepath.Join(path, "*.y*ml"))
	return slices.ContainsFunc(append(files, path), func(file string) bool {
		if !isFile(file) { // a named pipe cannot be read again
			return false
		}
		data, _ := yamlfile.Read(file, yamlfile.MaxSize)
		return bytes.Contains(data, []byte("{{"))
	})
}
