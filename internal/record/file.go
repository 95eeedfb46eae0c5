package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

const (
	// Format is the version of the records, and of their index, that this release writes.
	Format = 2
	// Dir is the folder, beside the reports, that holds a sweep's records.
	Dir = "records"
	// maxSize is the most bytes that a record, or an index, may have.
	maxSize = 256 << 20
	suffix  = ".record.json"
)

// file is the stored form. The digest reveals damage that leaves valid JSON, which could otherwise be judged as a pass.
type file struct {
	Format  int             `json:"format"`
	SHA256  string          `json:"sha256"`
	Content json.RawMessage `json:"content"`
}

// digest leaves out the white space, which an editor may have changed.
func digest(content []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, content)
	return fmt.Sprintf("%x", sha256.Sum256(compact.Bytes()))
}

// Save writes a record, or an index of records, under a name in an output folder.
func Save[T any](out, name string, content *T) error {
	data, err := json.Marshal(content)
	if err == nil {
		data, err = json.Marshal(file{Format, digest(data), data})
	}
	if err == nil && len(data) > maxSize {
		err = fmt.Errorf("it has more than the limit of %d MiB", maxSize>>20)
	}
	if err == nil {
		err = errors.Join(os.MkdirAll(filepath.Join(out, Dir), 0o755), os.WriteFile(filepath.Join(out, Dir, name+suffix), data, 0o644))
	}
	if err != nil {
		return fmt.Errorf("saving the record %s: %w", name, err)
	}
	return nil
}

// Load reads what Save wrote. It follows no path or link that leaves the folder.
func Load[T any](out, name string) (*T, error) {
	content, _, err := LoadWithFormat[T](out, name)
	return content, err
}

// LoadWithFormat is Load for content that differs between formats, and also returns the format of the file.
func LoadWithFormat[T any](out, name string) (_ *T, format int, err error) {
	content := new(T)
	data, err := read(out, Dir+"/"+name+suffix)
	if err == nil {
		format, err = decode(data, content)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("reading %s: %w", filepath.Join(out, Dir, name+suffix), err)
	}
	return content, format, nil
}

func read(out, name string) ([]byte, error) {
	root, err := os.OpenRoot(out)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if info, err := root.Stat(name); err != nil {
		return nil, errors.Unwrap(err)
	} else if !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil, fmt.Errorf("it is not a regular file of at most %d MiB", maxSize>>20)
	}
	return root.ReadFile(name)
}

func decode[T any](data []byte, content *T) (format int, err error) {
	var f file
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &f)
	switch {
	case f.Format > Format:
		return 0, fmt.Errorf("its format is %d and this telltale reads up to %d: use a newer one", f.Format, Format)
	case err != nil:
	case f.Format < 1:
		err = errors.New("it has no format")
	case f.SHA256 != digest(f.Content):
		err = errors.New("its content does not match its digest")
	default:
		err = kjson.Unmarshal(f.Content, content) // this decoder keeps integers as int64
	}
	if err != nil {
		return 0, fmt.Errorf("it is damaged: %w", err)
	}
	return f.Format, nil
}

// Names lists what Save has written into an output folder.
func Names(out string) []string {
	names, _ := fs.Glob(os.DirFS(filepath.Join(out, Dir)), "*"+suffix) // the pattern is valid
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], suffix)
	}
	return names
}

// Remove removes what Save has written under a name, if anything.
func Remove(out, name string) error {
	if err := os.Remove(filepath.Join(out, Dir, name+suffix)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Clear removes the files that Save wrote into an output folder, and nothing else.
func Clear(out string) (err error) {
	dir := filepath.Join(out, Dir)
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	names := Names(out)
	for _, name := range names {
		err = errors.Join(err, Remove(out, name))
	}
	if len(names) > 0 {
		_ = os.Remove(dir) // fails, as it should, if anything is left
	}
	return err
}
