package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
)

// EvidenceDir is the folder, beside the reports, under which each result's evidence belongs.
const EvidenceDir = "evidence"

const (
	jsonFile  = "report.json"
	junitFile = "junit.xml"
	htmlFile  = "report.html"
	sarifFile = "report.sarif"
)

// Prepare creates a folder for results, proves that it can be written to, and removes the reports, records and evidence that it has.
// It removes nothing else.
func Prepare(dir string) error {
	if err := create(dir); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".telltale-*")
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		return fmt.Errorf("the output folder %s cannot be written to: %w", dir, err)
	}
	for _, name := range []string{jsonFile, junitFile, htmlFile, sarifFile, SelftestFile} {
		if err := removeFile(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("clearing the output folder: %w", err)
		}
	}
	return errors.Join(record.Clear(dir), clearEvidence(filepath.Join(dir, EvidenceDir)))
}

func create(dir string) error {
	if dir == "" {
		return errors.New("the output folder has no name")
	} else if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("creating the output folder: %w", err)
	}
	return nil
}

func removeFile(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder", path)
	}
	return os.Remove(path)
}

// clearEvidence removes evidence under dir, and the folders that this leaves empty. It follows no link.
func clearEvidence(dir string) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	before, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("clearing the output folder: %w", err)
	}
	for _, child := range before {
		if err := clearEvidence(filepath.Join(dir, child.Name())); err != nil {
			return err
		}
	}
	if err := evidence.Remove(dir); err != nil {
		return err
	}
	if len(before) > 0 {
		_ = os.Remove(dir) // fails, as it should, if anything is left
	}
	return nil
}

// Write concludes r and writes report.json, junit.xml, report.html and, for a sweep, report.sarif into dir. A file that cannot be
// written becomes one of r.Errors and the others are written again to say so, so what is on disk agrees with r.ExitStatus.
func Write(dir string, r *Report) error {
	type format struct {
		name   string
		render func() ([]byte, error)
	}
	formats := []format{
		{htmlFile, func() ([]byte, error) { return renderHTML(dir, r) }},
		{junitFile, func() ([]byte, error) { return renderJUnit(r) }},
		{jsonFile, func() ([]byte, error) { return renderJSON(r) }},
	}
	if r.Sweep {
		formats = slices.Insert(formats, 0, format{sarifFile, func() ([]byte, error) { return renderSARIF(r) }})
	}
	var failures []error
	r.Conclude()
	for i := 0; i < len(formats); i++ {
		path := filepath.Join(dir, formats[i].name)
		data, err := formats[i].render()
		if err == nil {
			err = publish(path, data)
		}
		if err != nil {
			err = fmt.Errorf("writing %s: %w", formats[i].name, err)
			failures = append(failures, err)
			r.Errors = append(r.Errors, err.Error())
			r.Conclude()
			_ = removeFile(path) // an older version has another verdict
			formats, i = slices.Delete(formats, i, i+1), -1
		}
	}
	return errors.Join(failures...)
}

func renderJSON(r *Report) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(r)
	return b.Bytes(), err
}

// publish writes a file by rename, so that a reader never sees half of it.
func publish(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".telltale-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Chmod(0o644), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// Copy prepares an output folder, and copies the evidence and the records of another into it. If both are one folder,
// it does nothing.
func Copy(from, to string) error {
	if resolve(from) == resolve(to) {
		return nil
	} else if inEvidence(from, to) || inEvidence(to, from) {
		return fmt.Errorf("one of %s and %s is among the evidence or records of the other: choose another output folder", from, to)
	}
	err := Prepare(to)
	for _, name := range []string{EvidenceDir, record.Dir} {
		if _, missing := os.Stat(filepath.Join(from, name)); err == nil && missing == nil {
			err = os.CopyFS(filepath.Join(to, name), os.DirFS(filepath.Join(from, name)))
		}
	}
	return err
}
