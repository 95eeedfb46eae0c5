package subject

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/telltale/telltale/internal/input/subjectfile"
)

// Files are the files that make up a subject: each file that its command or its programs name, and a script's modules. Other files
// that the subject reads are not included.
type Files struct {
	// Digest stands for their content, the subject's settings and its manifest, wherever the files lie.
	Digest []byte

	all []file
	// rewritten is when a file was last found to have been written again with the same content.
	rewritten time.Time
	// settled is set once the files that the subject writes itself are known.
	settled bool
}

// file is one of them, as it was when it was last read.
type file struct {
	path   string
	info   fs.FileInfo
	digest [sha256.Size]byte
}

// ReadFiles reads the files of a subject.
func ReadFiles(f *subjectfile.File) (*Files, error) {
	settings := *f
	settings.Source, settings.Dir, settings.Binary, settings.InstallPaths = "", "", "", nil
	if f.Unpacked != nil {
		settings.Image, settings.Unpacked = f.Unpacked.ID, nil
	}
	digest, files := sha256.New(), &Files{}
	if f.Manifest != nil {
		settings.Manifest, settings.ValuePaths = nil, nil
		_, _ = digest.Write(f.Manifest.Digest)
	}
	if err := json.NewEncoder(digest).Encode(settings); err != nil {
		return nil, err
	}
	for _, path := range pathsOf(f) {
		one, err := readFile(path)
		if err != nil {
			return nil, err
		}
		_, _ = fmt.Fprintf(digest, "%x", one.digest)
		files.all = append(files.all, one)
	}
	files.Digest = digest.Sum(nil)
	return files, nil
}

// Check returns an error if the content of a program or a script has changed. Otherwise it returns when any of them was last
// found to have been written again, or the zero time. Other files count once IgnoreWritten has been called.
func (f *Files) Check() (rewritten time.Time, err error) {
	for i, before := range f.all {
		if !f.settled && !before.isCode() || !before.touched() {
			continue
		}
		now, err := readFile(before.path)
		if err != nil || now.digest != before.digest {
			return f.rewritten, fmt.Errorf("the subject has changed during the sweep: %s is not as it was", before.path)
		}
		f.all[i], f.rewritten = now, time.Now()
	}
	return f.rewritten, nil
}

// IgnoreWritten is to be called once the subject has run. A file of data that has changed by then is one that the subject writes,
// such as a log that its command names.
func (f *Files) IgnoreWritten() {
	f.all = slices.DeleteFunc(f.all, func(one file) bool { return !one.isCode() && one.touched() })
	f.settled = true
}

func (f file) isCode() bool {
	return isScript(f.path) || f.info.Mode()&0o111 != 0 || filepath.Ext(f.path) == ".jar"
}

func (f file) touched() bool {
	now, err := os.Stat(f.path)
	return err != nil || !os.SameFile(now, f.info) || now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime())
}

func readFile(path string) (f file, err error) {
	source, err := os.Open(path)
	if err != nil {
		return f, err
	}
	defer func() { _ = source.Close() }()
	f.info, err = source.Stat()
	if err != nil {
		return f, err
	}
	digest := sha256.New()
	_, err = io.Copy(digest, source)
	f.path, f.digest = path, [sha256.Size]byte(digest.Sum(nil))
	return f, err
}

func pathsOf(f *subjectfile.File) (paths []string) {
	for i, word := range slices.Concat(f.HostPrograms()) {
		path := f.Path(strings.ReplaceAll(word, subjectfile.Binary, f.Binary))
		if found, err := program(f, word); err == nil && (i == 0 || i >= len(f.Command)) {
			path = found
		}
		if i > 0 && i < len(f.Command) && f.Command[i-1] == "-m" && !isFile(path) { // a Python package, or a module
			name, _, _ := strings.Cut(word, ".")
			paths = append(paths, modules(f.Path(name))...)
			path = f.Path(name + ".py")
		}
		if !isFile(path) {
			continue
		}
		paths = append(paths, path)
		if isScript(path) {
			paths = append(paths, modules(filepath.Dir(path))...)
		}
	}
	return paths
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

// modules lists the scripts in and below dir, but for installed packages. What cannot be read is no module of the subject's.
func modules(dir string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(dir, name); {
		case err != nil || name == ".":
		case !entry.IsDir():
			if isScript(name) && isFile(path) && unix.Access(path, unix.R_OK) == nil {
				paths = append(paths, path)
			}
		case strings.Count(name, "/") == moduleDepth, entry.Name()[0] == '.', entry.Name() == "node_modules", entry.Name() == "site-packages":
			return fs.SkipDir
		}
		return nil
	})
	return paths
}
