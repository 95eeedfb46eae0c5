package stack

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/record"
)

// Repository finds a program's files in a checkout, wherever the program was built.
type Repository struct {
	files fs.FS
	// roots are the folders to which a build's paths may be relative.
	roots []string
}

// RepositoryOf returns the Git repository that has a file or, if none does, the working directory. The latter may be in one too.
func RepositoryOf(file string) Repository {
	workDir, _ := os.Getwd()
	for _, dir := range []string{filepath.Dir(file), workDir} {
		for dir, _ = filepath.Abs(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
				return NewRepository(os.DirFS(dir))
			}
		}
	}
	return NewRepository(os.DirFS(workDir))
}

// NewRepository returns the repository with these files. A project in it may be up to two folders down.
func NewRepository(files fs.FS) Repository {
	r := Repository{files: files, roots: []string{"."}}
	for _, depth := range []string{"", "*/", "*/*/"} {
		for _, marker := range []string{"go.mod", "pyproject.toml", "package.json", "Cargo.toml", "Dockerfile", "src/main/*/*"} {
			found, _ := fs.Glob(files, depth+marker) // the pattern is valid
			for _, name := range found {
				if dir := path.Dir(name); !slices.Contains(r.roots, dir) && !installed.MatchString(name) {
					r.roots = append(r.roots, dir)
				}
			}
		}
	}
	return r
}

// Locate returns frames with their paths relative to the repository. If the innermost file is not there, the program is from somewhere
// else, and all paths stay as they are: its cmd/main.go is not this repository's.
func (r Repository) Locate(frames []record.Frame) []record.Frame {
	frames = slices.Clone(frames)
	for i, f := range frames {
		if name, ok := r.find(f.File); ok {
			frames[i].File = name
		} else if i == 0 {
			break
		}
	}
	return frames
}

// find returns the file whose path has the longest end in common with the given one, unless there are several.
func (r Repository) find(file string) (string, bool) {
	for rest := path.Clean(file); rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		var found []string
		for _, root := range r.roots {
			name := path.Join(root, rest)
			if info, err := fs.Stat(r.files, name); err == nil && !info.IsDir() && fs.ValidPath(rest) {
				found = append(found, name)
			}
		}
		if len(found) > 0 {
			return found[0], len(found) == 1
		}
	}
	return "", false
}
