package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

const (
	entriesFile  = "entries.jsonl"
	timelineFile = "timeline.txt"
	logFile      = "subject.log"
	// heading begins the timeline, and marks a folder as one that Write made.
	heading = "# telltale evidence, times in UTC\n"
	clock   = "2006-01-02T15:04:05.000000Z"
	// maxEntriesFile is the most that Read takes into memory.
	maxEntriesFile = 256 << 20
)

// recordFiles hold each source's own records, one a line, for tools that know that source's format.
var recordFiles = map[Lane]string{API: "audit.jsonl", Event: "events.jsonl", Status: "status.jsonl", Cloud: "cloud.jsonl"}

// Write stores one requirement's entries in dir, which it creates: all of them in order of time, as JSON and as a
// readable timeline, and a file for each source that has any. It does not redact.
func Write(dir string, entries []Entry) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("writing evidence: %w", err)
	}
	entries = Sorted(entries)
	files := map[string][][]byte{timelineFile: {[]byte(heading)}, entriesFile: {}}
	add := func(name string, line []byte) { files[name] = append(files[name], line, []byte{'\n'}) }
	for _, e := range entries {
		e.Time = e.Time.UTC()
		if len(e.Raw) > 0 && !json.Valid(e.Raw) {
			e.Raw = Raw(string(e.Raw))
		}
		add(entriesFile, Raw(e))
		add(timelineFile, []byte(e.Time.Format(clock)+" "+e.text()))
		if name, ok := recordFiles[e.Lane]; ok && len(e.Raw) > 0 && (e.Lane != API || !e.Injected) { // which is the proxy's record, and no audit entry
			add(name, Raw(e.Raw))
		}
		if e.Lane == Log {
			add(logFile, []byte(e.Time.Format(clock)+" "+printable.Text(e.Summary)))
		}
	}
	if err := Remove(dir); err != nil {
		return err
	}
	for _, name := range fileNames() {
		if pieces, ok := files[name]; ok {
			if err := os.WriteFile(filepath.Join(dir, name), bytes.Join(pieces, nil), 0o644); err != nil {
				return fmt.Errorf("writing evidence: %w", err)
			}
		}
	}
	return nil
}

// Read returns the entries that Write stored in dir.
func Read(dir string) ([]Entry, error) {
	return ReadFS(os.DirFS(dir), ".")
}

// ReadFS is Read for the folder dir of fsys.
func ReadFS(fsys fs.FS, dir string) ([]Entry, error) {
	name := strings.TrimPrefix(dir+"/"+entriesFile, "./")
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, fmt.Errorf("reading evidence: %w", err)
	}
	if !info.Mode().IsRegular() || info.Size() > maxEntriesFile {
		return nil, fmt.Errorf("reading evidence: %s is not a regular file of at most %d MiB", name, maxEntriesFile>>20)
	}
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, fmt.Errorf("reading evidence: %w", err)
	}
	var entries []Entry
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var e Entry
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading evidence: entry %d of %s: %w", len(entries)+1, name, err)
		}
		entries = append(entries, e)
	}
}

// Remove deletes the files that Write stored in dir. It leaves other files, and any folder that Write did not fill.
func Remove(dir string) error {
	if !written(dir) {
		return nil
	}
	names := fileNames()
	for i := len(names) - 1; i >= 0; i-- {
		if err := os.Remove(filepath.Join(dir, names[i])); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("removing old evidence: %w", err)
		}
	}
	return nil
}

func written(dir string) bool {
	file, err := os.Open(filepath.Join(dir, timelineFile))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(heading))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == heading
}

// fileNames has the timeline first: it is written first and removed last, so a half-made folder is still recognised.
func fileNames() []string {
	return []string{timelineFile, entriesFile, logFile, recordFiles[API], recordFiles[Event], recordFiles[Status], recordFiles[Cloud]}
}
