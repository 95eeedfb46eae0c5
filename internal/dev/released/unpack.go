// Package released helps to check that what a release wrote, and what was written against it, still works.
package released

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path"
	"testing"

	"github.com/onsi/gomega"
)

// Unpack extracts a .tar.gz of files that a release wrote into a temporary folder, and returns that folder.
func Unpack(t testing.TB, archive string) string {
	t.Helper()
	g, dir := gomega.NewWithT(t), t.TempDir()
	root, err := os.OpenRoot(dir)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer func() { _ = root.Close() }()
	file, err := os.Open(archive)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		g.Expect(err).NotTo(gomega.HaveOccurred())
		content, err := io.ReadAll(files)
		g.Expect(errors.Join(err, root.MkdirAll(path.Dir(header.Name), 0o700), root.WriteFile(header.Name, content, 0o600))).To(gomega.Succeed())
	}
}
