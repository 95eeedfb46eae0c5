package subject

import (
	"crypto/sha256"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/subjectfile"
)

// Digest stands for all that a subject is, wherever its files lie: its settings, its manifest, and the content of each file that
// its command or its programs name. What those read in turn, such as a script's modules, is not seen.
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
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		} else if err := copyFrom(digest, path); err != nil {
			return nil, err
		}
	}
	return digest.Sum(nil), nil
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
