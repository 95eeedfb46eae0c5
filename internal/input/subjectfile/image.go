package subjectfile

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// Image is a container image that has been unpacked.
type Image struct {
	// ID is the digest of its configuration. That stands for all of its content, in whichever form it came.
	ID string
	// Root is the folder with its files, which nothing may change.
	Root string
	// The rest is from its configuration.
	Entrypoint, Cmd, Env []string
	WorkingDir, User     string
}

// ImageRef says where an image is: in a registry, or else on this machine.
type ImageRef struct {
	// Reference is that of an image in a registry, with a tag or a digest.
	Reference string
	// Path is that of an OCI layout or of a docker save file. Tag chooses among the images of a layout.
	Path, Tag string
}

// ParseImageRef reads what a user wrote for an image, with paths relative to dir. Only a text with a tag or a digest can be a
// registry's reference, so that no registry is asked for a mistyped path.
func ParseImageRef(dir, text string) ImageRef {
	whole := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	exists := func(path string) bool {
		_, err := os.Stat(whole(path))
		return err == nil
	}
	folder, tag, _ := strings.Cut(text, ":")
	switch {
	case exists(text):
	case exists(filepath.Join(folder, "oci-layout")):
		return ImageRef{Path: whole(folder), Tag: tag}
	case strings.Contains(filepath.Base(text), ":") && !strings.HasPrefix(text, ".") && !filepath.IsAbs(text):
		return ImageRef{Reference: text}
	}
	return ImageRef{Path: whole(text)}
}

// String returns the text for ParseImageRef.
func (r ImageRef) String() string {
	if r.Tag != "" {
		return r.Path + ":" + r.Tag
	}
	return cmp.Or(r.Reference, r.Path)
}
