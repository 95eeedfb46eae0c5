package subjectfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/install"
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

// ImageRef says where the subject's image is.
func (f *File) ImageRef() ImageRef { return ParseImageRef(f.Dir, f.Image) }

// ChooseBuild takes the values of --binary and --image, either of which replaces the file's image.
func (f *File) ChooseBuild(binary, image string) (err error) {
	switch {
	case binary != "" && image != "":
		return errors.New("give --binary or --image, not both")
	case binary != "":
		f.Image = ""
	case image != "":
		var dir string
		dir, err = os.Getwd()
		f.Image = ParseImageRef(dir, image).String()
		f.replaceOnlyProgram()
	}
	for place, text := range f.texts {
		program := place[0] == "programs" || slices.Equal(place, at("command", "0")) && text == Binary
		if f.Image != "" && !program && strings.Contains(strings.ReplaceAll(text, "$$", ""), Binary) {
			return fmt.Errorf("%s: with an image, %s can only be a program or the first word of command, and %s has it", f.Source, Binary, strings.Join(place, "."))
		}
	}
	return err
}

// InImage reports whether a container runs from the subject's image. c is nil for a subject with no manifest.
func (f *File) InImage(c *install.Container) bool {
	return f.Image != "" && (c == nil || c.Program == install.FromImage)
}

// HostPrograms returns the command and the programs that are looked for on this machine, and not in the image.
func (f *File) HostPrograms() (command, programs []string) {
	programs = slices.Sorted(maps.Values(f.Programs))
	if f.Image == "" {
		return f.Command, programs
	}
	return nil, slices.DeleteFunc(programs, isBuild)
}

// isBuild reports whether a program is ${BINARY}, or lies in that folder.
func isBuild(program string) bool { return strings.HasPrefix(program, Binary) }

// imagePrograms returns the program of each container that runs, where the subject has an image.
func (f *File) imagePrograms() (programs map[string]string, err error) {
	if len(f.Programs) == 0 {
		f.Programs, err = f.Manifest.MatchImage(f.Image, Binary)
	} else if !f.NeedsBinary() {
		err = fmt.Errorf("none of programs is %s, so the image would not be checked", Binary)
	}
	programs = maps.Clone(f.Programs)
	for name, program := range programs {
		if isBuild(program) {
			programs[name] = install.FromImage
		}
	}
	return programs, err
}
