package install

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

// readRendered reads one file or folder, and explains what to do if it is a chart or a kustomization that is not rendered.
func readRendered(name string) ([]*unstructured.Unstructured, error) {
	is := func(marker string) bool {
		_, err := os.Stat(filepath.Join(name, marker))
		return err == nil || filepath.Base(name) == marker
	}
	const helm = "give what helm template --include-crds prints for it"
	if is("Chart.yaml") || strings.HasSuffix(name, ".tgz") {
		return nil, fmt.Errorf("%s is a chart that is not rendered: %s", name, helm)
	} else if is("kustomization.yaml") || is("kustomization.yml") {
		return nil, fmt.Errorf("%s is a kustomization that is not rendered: give what kustomize build prints for it", name)
	}
	objects, err := manifest.Read(name)
	if err == nil && len(objects) == 0 {
		return nil, fmt.Errorf("%s is empty: it holds no object. Did the command that was to print it fail?", name)
	} else if err == nil {
		return objects, nil
	}
	templates, _ := filepath.Glob(filepath.Join(name, "*.y*ml"))
	for _, file := range append(templates, name) {
		if data, _ := yamlfile.Read(file, yamlfile.MaxSize); bytes.Contains(data, []byte("{{")) {
			return nil, fmt.Errorf("%w; it has {{ in it, so if it is of a chart that is not rendered, %s", err, helm)
		}
	}
	return nil, err
}
