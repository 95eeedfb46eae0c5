// Package released_test checks that programs written against the documented Go API of a release still compile.
package released_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const module = "github.com/telltale/telltale"

var release = flag.String("release", "", "store the present API as that of the release of this `name`")

// documented reports whether the user docs offer a package for import. The packages below suites and fixtures are
// importable too, but the docs show none of their names, so they may change in any release.
func documented(p *types.Package) bool {
	return p.Path() == module+"/suites" || strings.HasPrefix(p.Path()+"/", module+"/harness/")
}

// present returns the documented packages as they are in this checkout.
func present(t *testing.T) (*token.FileSet, []*types.Package) {
	config := &packages.Config{Mode: packages.NeedName | packages.NeedFiles | packages.NeedTypes, Fset: token.NewFileSet()}
	loaded, err := packages.Load(config, module+"/harness/...", module+"/suites")
	NewWithT(t).Expect(packages.PrintErrors(loaded), err).To(BeZero())
	var public []*types.Package
	for _, p := range loaded {
		public = append(public, p.Types)
		// go test reuses a cached pass unless a file or folder that the test itself has opened has changed.
		NewWithT(t).Expect(os.ReadDir(p.Dir)).NotTo(BeEmpty())
	}
	return config.Fset, public
}

// stored returns the documented packages of a release. Its file may hold other packages as well.
func stored(t *testing.T, path string) []*types.Package {
	g := NewWithT(t)
	data, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	reader, err := gzip.NewReader(bytes.NewReader(data))
	g.Expect(err).NotTo(HaveOccurred())
	all, err := gcexportdata.ReadBundle(reader, token.NewFileSet(), map[string]*types.Package{})
	g.Expect(all, err).NotTo(BeEmpty())
	return slices.DeleteFunc(all, func(p *types.Package) bool { return !documented(p) })
}

func breaks(old, now []*types.Package) (found []string) {
	for _, change := range apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: old}, &apidiff.Module{Path: module, Packages: now}).Changes {
		if !change.Compatible {
			found = append(found, change.Message)
		}
	}
	return found
}

func TestTheGoAPIOfEachReleaseStillWorks(t *testing.T) {
	g := NewWithT(t)
	files, now := present(t)
	if *release != "" {
		var data bytes.Buffer
		writer := gzip.NewWriter(&data)
		g.Expect(gcexportdata.WriteBundle(writer, files, now)).To(Succeed())
		g.Expect(writer.Close()).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join("testdata", *release+".api.gz"), data.Bytes(), 0o644)).To(Succeed())
	}
	releases, err := filepath.Glob("testdata/*.api.gz")
	g.Expect(releases, err).NotTo(BeEmpty())
	for _, path := range releases {
		old := stored(t, path)
		g.Expect(breaks(old, now)).To(BeEmpty(), path)

		emptied := slices.Clone(now)
		emptied[slices.IndexFunc(now, func(p *types.Package) bool { return p.Name() == "harness" })] = types.NewPackage(module+"/harness", "harness")
		g.Expect(breaks(old, emptied)).To(ContainElement(HaveSuffix("Start: removed")), "the comparison can fail")

		for i, p := range now {
			if slices.ContainsFunc(old, func(released *types.Package) bool { return released.Path() == p.Path() }) {
				without := slices.Delete(slices.Clone(now), i, i+1)
				g.Expect(breaks(old, without)).To(ContainElement(HaveSuffix(p.Path()+": removed")), "each documented package is guarded")
			}
		}
	}
}
