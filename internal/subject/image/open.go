package image

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/telltale/telltale/internal/input/subjectfile"
)

// open finds the image for this machine. It reads no layer yet.
func open(ctx context.Context, ref subjectfile.ImageRef, offline bool) (v1.Image, error) {
	if ref.Reference != "" {
		return openRemote(ctx, ref.Reference, offline)
	}
	info, err := os.Stat(ref.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file or folder; a registry's reference needs a tag or a digest, such as :latest")
	case err != nil:
		return nil, err
	case info.IsDir():
		index, err := layout.ImageIndexFromPath(ref.Path)
		if err != nil {
			return nil, fmt.Errorf("the folder is not an OCI layout: %w", err)
		}
		return choose(index, ref.Tag, 0)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file, and is read more than once: save it to a file first")
	}
	image, err := tarball.Image(func() (io.ReadCloser, error) { return openArchive(ref.Path) }, nil)
	if err != nil {
		return nil, fmt.Errorf("the file is not what docker save writes for one image (%w); an OCI archive works once tar -x has made it a folder", err)
	}
	return image, nil
}

// openArchive reads a tar file, which may have gone through gzip.
func openArchive(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	magic := make([]byte, 2)
	if _, err := file.ReadAt(magic, 0); err != nil || !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return file, nil
	}
	content, err := gzip.NewReader(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{content, file}, nil
}

const (
	// tagAnnotation names an image in an OCI layout.
	tagAnnotation = "org.opencontainers.image.ref.name"
	// maxNesting is how many indexes may lie inside each other.
	maxNesting = 4
)

// choose returns the image of an index that is for this machine, and has the tag if one is given.
func choose(index v1.ImageIndex, tag string, depth int) (v1.Image, error) {
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	var fitting []v1.Descriptor
	var tags, others []string
	for _, entry := range manifest.Manifests {
		name := entry.Annotations[tagAnnotation]
		if name != "" && !slices.Contains(tags, name) {
			tags = append(tags, name)
		}
		switch {
		case tag != "" && name != tag:
		case runsHere(entry.Platform):
			fitting = append(fitting, entry)
		case entry.Platform.OS != "unknown": // which marks an attestation
			others = append(others, entry.Platform.String())
		}
	}
	another := func(entry v1.Descriptor) bool {
		return entry.Digest != fitting[0].Digest && (entry.Platform == nil || entry.Annotations[tagAnnotation] != fitting[0].Annotations[tagAnnotation])
	}
	switch {
	case len(fitting) == 0 && len(others) > 0:
		return nil, wrongPlatform(strings.Join(others, ", "))
	case len(fitting) == 0 && tag != "":
		return nil, fmt.Errorf("the layout has no image with the tag %s; its tags are %q", tag, tags)
	case len(fitting) == 0 || depth > maxNesting:
		return nil, errors.New("its index leads to no image")
	case slices.ContainsFunc(fitting, another):
		return nil, fmt.Errorf("it holds several images: choose one as FOLDER:TAG; its tags are %q", tags)
	case fitting[0].MediaType.IsIndex():
		inner, err := index.ImageIndex(fitting[0].Digest)
		if err != nil {
			return nil, err
		}
		return choose(inner, "", depth+1)
	}
	return index.Image(fitting[0].Digest)
}
