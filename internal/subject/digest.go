package subject

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/subjectfile"
)

// Digest stands for all that a subject is, wherever its files lie: its settings, its manifest, and the content of each file that
// its command or its programs name, with a script's modules. Whatever else those read is not seen.
func Digest(f *subjectfile.File) ([]byte, error) {
	content := *f
	content.Source, content.Dir, content.Binary, content.InstallPaths = "", "", "", nil
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(content); err != nil {
		return nil, err
	}
	for i, word := range slices.Concat(f.Command, slices.Sorted(maps.Values(f.Programs))) {
		path := f.Path(strings.ReplaceAll(word, subjectfile.Binary, f.Binary))
		if found, err := program(f, word); err == nil && (i == 0 || i >= len(f.Command)) {
			path = found
		}
		if i > 0 && i < len(f.Command) && f.Command[i-1] == "-m" && !isFile(path) { // a Python package, or a module
			name, _, _ := strings.Cut(word, ".")
			copyModules(digest, f.Path(name))
			path = f.Path(name + ".py")
		}
		if !isFile(path) {
			continue
		} else if err := copyFrom(digest, path); err != nil {
			return nil, err
		} else if isScript(path) {
			copyModules(digest, filepath.Dir(path))
		}
	}
	return digest.Sum(nil), nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isScript(path string) bool {
	return slices.Contains([]string{".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".sh", ".pl", ".pm", ".php", ".lua", ".exs"}, filepath.Ext(path))
}

// moduleDepth is how many folders below a script its modules are looked for.
const moduleDepth = 5

// copyModules writes the scripts in and below dir, but for installed packages. What cannot be read is no module of the subject's.
func copyModules(w io.Writer, dir string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case !entry.IsDir():
			if !isScript(name) {
				break
			} else if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				_, _ = fmt.Fprintln(w, name, info.Size())
				_ = copyFrom(w, filepath.Join(dir, name))
			}
		case strings.Count(name, "/") == moduleDepth, entry.Name()[0] == '.', entry.Name() == "node_modules", entry.Name() == "site-packages":
			return fs.SkipDir
		}
		return nil
	})
}

func copyFrom(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = io.Copy(w, file)
	return err
}
