// Package layers checks that imports go one way.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// layers lists folders from the lowest to the highest. A package may import from its own layer and from lower ones. A folder includes
// those inside it, unless they are listed themselves.
var layers = []string{
	"internal/timing",
	"internal/match",
	"internal/printable",
	"internal/record",
	"internal/stack",
	"internal/input",
	"internal/process",
	"internal/proxy",
	"harness/audit",
	"internal/plane",
	"harness",
	"internal/subject",
	"internal/analysis",
	"internal/rule",
	"internal/report",
	"internal/stage",
	"internal/trial/env",
	"internal/fault",
	"internal/trial/step",
	"internal/trial",
	"internal/engine",
	"internal/plan",
	"internal/sweep",
	"internal/conformance",
	"internal/command",
	"internal/dev",
}

// layerOf returns the index of a package's layer, or -1 if it has none.
func layerOf(dir string) int {
	if i := slices.Index(layers, dir); i >= 0 || dir == "." {
		return i
	}
	return layerOf(path.Dir(dir))
}

func TestNoPackageImportsFromAHigherLayer(t *testing.T) {
	const root, module = "../../..", "github.com/telltale/telltale/"
	check := func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
			return err
		}
		layer := layerOf(path.Dir(name))
		if layer < 0 {
			t.Errorf("%s is in no layer: add its folder to the list", name)
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join(root, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours && layerOf(imported) > layer {
				t.Errorf("%s imports %s, which is in a higher layer", name, imported)
			}
		}
		return nil
	}
	for _, dir := range []string{"harness", "internal"} {
		NewWithT(t).Expect(fs.WalkDir(os.DirFS(root), dir, check)).To(Succeed())
	}
}
