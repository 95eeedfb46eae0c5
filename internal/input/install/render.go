package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/printable"
)

const (
	chartFile = "Chart.yaml"
	// renderLimit leaves time for a kustomization to fetch its remote bases.
	renderLimit = 2 * time.Minute
	// maxComplaint is how much of a renderer's standard error is shown.
	maxComplaint = 4000
)

var kustomizations = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsChart reports whether a path is a Helm chart's folder, its Chart.yaml or its archive.
func IsChart(path string) bool {
	return folderOf(path, chartFile) != "" || strings.HasSuffix(path, ".tgz") && isFile(path)
}

// renderChart runs helm template, for a release that is named like the chart.
func (s Source) renderChart(path string) ([]*unstructured.Unstructured, error) {
	if _, err := exec.LookPath("helm"); err != nil {
		return nil, fmt.Errorf("%s is a chart, and there is no helm on PATH: install it, or give what helm template --include-crds prints", path)
	}
	chart, err := filepath.Abs(cmp.Or(folderOf(path, chartFile), path))
	if err != nil {
		return nil, err
	}
	output, err := run("helm", "show", "chart", chart)
	if err != nil {
		return nil, err
	}
	var described struct {
		Name string `json:"name"`
	}
	if err := yaml.Unmarshal(output, &described); err != nil {
		return nil, fmt.Errorf("reading the name of the chart %s: %w", path, err)
	}
	args := []string{"template", printable.Slug(described.Name), chart, "--include-crds", "--namespace=" + cmp.Or(s.Namespace, metav1.NamespaceDefault)}
	if s.Kubernetes != "" {
		args = append(args, "--kube-version="+s.Kubernetes)
	}
	for _, file := range s.Values {
		// helm reads the flag as a line of CSV, and would take a path that looks like a URL for one.
		file, err := filepath.Abs(file)
		if err != nil {
			return nil, err
		}
		args = append(args, `--values="`+strings.ReplaceAll(file, `"`, `""`)+`"`)
	}
	output, err = run("helm", args...)
	if err != nil {
		return nil, err
	}
	return parse("what helm printed for "+path, output)
}

// renderKustomization runs kustomize, or the copy of it that kubectl has.
func renderKustomization(dir string) ([]*unstructured.Unstructured, error) {
	whole, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for _, command := range [][2]string{{"kustomize", "build"}, {"kubectl", "kustomize"}} {
		output, err := run(command[0], command[1], whole)
		if errors.Is(err, exec.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		return parse("what "+command[0]+" printed for "+dir, output)
	}
	return nil, fmt.Errorf("%s is a kustomization, and neither kustomize nor kubectl is on PATH: install one, or give what kustomize build prints", dir)
}

// run returns what a renderer prints.
func run(program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), renderLimit)
	defer cancel()
	var complaint strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	// The result must not depend on the user's current cluster.
	command.Env, command.Stderr, command.WaitDelay = append(os.Environ(), "KUBECONFIG="+os.DevNull), &complaint, time.Second
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	output, readErr := yamlfile.ReadFrom("its output", stdout, manifest.MaxSize)
	if ctx.Err() != nil {
		readErr = fmt.Errorf("it has not ended within %s", renderLimit)
	} else if readErr != nil {
		cancel()
	}
	if err := cmp.Or(readErr, command.Wait()); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", printable.Command(command.Args), err, printable.Cut(strings.TrimSpace(complaint.String()), maxComplaint))
	}
	return output, nil
}

// digestFiles writes the content of files, and the names and the content of what is in folders. Like helm, it follows links.
func digestFiles(digest io.Writer, paths []string) error {
	for _, path := range paths {
		path = cmp.Or(folderOf(path, chartFile), path)
		if err := digestTree(digest, path); err != nil {
			return err
		}
	}
	return nil
}

func digestTree(digest io.Writer, path string) error {
	if isFile(path) {
		data, err := os.ReadFile(path)
		_, _ = fmt.Fprintf(digest, "%d %s", len(data), data)
		return err
	}
	entries, _ := os.ReadDir(path) // what is neither a file nor a folder has no content
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		_, _ = fmt.Fprintf(digest, "%q", entry.Name())
		if err := digestTree(digest, filepath.Join(path, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
