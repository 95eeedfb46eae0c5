// Package imagetest builds container images for tests, and offers them in each form that telltale reads.
package imagetest

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/onsi/gomega"
)

// Written is when every file was last changed.
var Written = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)

// Entry is one entry of a layer.
type Entry struct {
	tar.Header
	Content string
}

// File is an executable file.
func File(name, content string) Entry {
	return Entry{tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o755, Size: int64(len(content)), ModTime: Written}, content}
}

// Folder is a folder.
func Folder(name string, mode int64) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: mode}}
}

// Symlink is a symbolic link.
func Symlink(name, target string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}}
}

// Layer packs entries, without compression. An entry may claim more content than it has, if it is the last.
func Layer(t testing.TB, entries ...Entry) v1.Layer {
	t.Helper()
	g, packed := gomega.NewWithT(t), &bytes.Buffer{}
	archive := tar.NewWriter(packed)
	for _, entry := range entries {
		g.Expect(archive.WriteHeader(&entry.Header)).To(gomega.Succeed())
		g.Expect(io.WriteString(archive, entry.Content)).To(gomega.Equal(len(entry.Content)))
	}
	_ = archive.Close()
	return static.NewLayer(packed.Bytes(), types.OCIUncompressedLayer)
}

// New returns an image for this machine.
func New(t testing.TB, config v1.Config, layers ...v1.Layer) v1.Image {
	t.Helper()
	return For(t, runtime.GOARCH, config, layers...)
}

// For returns an image for an architecture.
func For(t testing.TB, architecture string, config v1.Config, layers ...v1.Layer) v1.Image {
	t.Helper()
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: architecture, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	if err == nil {
		image, err = mutate.AppendLayers(image, layers...)
	}
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return image
}

// Registry starts an empty registry on loopback. wrap, if not nil, stands in front of it.
func Registry(t testing.TB, wrap func(http.Handler) http.Handler) *httptest.Server {
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	if wrap != nil {
		handler = wrap(handler)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// Push puts an image or an index into a registry as REPOSITORY:TAG, and returns its whole reference.
func Push(t testing.TB, server *httptest.Server, as string, content remote.Taggable) string {
	t.Helper()
	reference := strings.TrimPrefix(server.URL, "http://") + "/" + as
	ref, err := name.ParseReference(reference)
	if err == nil {
		err = remote.Push(ref, content, remote.WithTransport(server.Client().Transport))
	}
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return reference
}

// Layout writes an OCI layout with images by their tags, and returns its folder.
func Layout(t testing.TB, images map[string]v1.Image) string {
	t.Helper()
	g := gomega.NewWithT(t)
	dir, err := layout.Write(filepath.Join(t.TempDir(), "layout"), empty.Index)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for tag, image := range images {
		g.Expect(dir.AppendImage(image, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": tag}))).To(gomega.Succeed())
	}
	return string(dir)
}

// Save writes an image as docker save does, and returns the file.
func Save(t testing.TB, image v1.Image) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "saved.tar")
	gomega.NewWithT(t).Expect(tarball.WriteToFile(file, name.MustParseReference("saved:latest"), image)).To(gomega.Succeed())
	return file
}
