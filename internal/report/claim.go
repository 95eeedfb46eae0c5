package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/telltale/telltale/internal/record"
)

// This file decides where in an output folder a command writes, and when its results replace earlier ones.

// Command names the command that has made a set of results. Only the same command replaces them.
type Command string

// The commands that write results.
const (
	RunCommand      Command = "run"
	SweepCommand    Command = "sweep"
	MergeCommand    Command = "merge"
	SelftestCommand Command = "selftest"
)

// SelftestFile has the results of telltale selftest.
const SelftestFile = "selftest.json"

// stagingPrefix begins the name of a folder in which new results wait until they replace earlier ones.
const stagingPrefix = ".unfinished-"

// ErrInUse is why a command may not have an output folder.
var ErrInUse = errors.New("another telltale is writing there: wait for it, or choose another --out")

// Folder is an output folder that one command has claimed.
type Folder struct {
	// Path is where the results end up. If the folder that the user named has another command's results, Path is a folder inside it.
	Path string
	// Work is where evidence and records are written, once Begin has been called. It differs from Path while earlier results are there.
	Work string

	locks []*flock.Flock
	// created are the folders that Claim has made, the innermost last.
	created []string
}

// Claim keeps other commands out of an output folder until Release is called or the process ends. It changes no earlier result.
// The lock is on the folder itself, so it leaves no file. A file system that has no such locks keeps nobody out.
func Claim(out string, command Command) (*Folder, error) {
	f := &Folder{Path: out}
	for {
		if err := f.lock(); err != nil {
			f.Release()
			return nil, err
		}
		if owner := resultsIn(f.Path); owner == "" || owner == command {
			return f, nil
		}
		f.Path = filepath.Join(f.Path, string(command))
	}
}

func (f *Folder) lock() error {
	if _, err := os.Stat(f.Path); errors.Is(err, fs.ErrNotExist) {
		f.created = append(f.created, f.Path)
	}
	if err := create(f.Path); err != nil {
		return err
	}
	lock := flock.New(f.Path, flock.SetFlag(os.O_RDONLY))
	if locked, err := lock.TryLock(); !locked && err == nil {
		return fmt.Errorf("the output folder %s is in use: %w", f.Path, ErrInUse)
	}
	f.locks = append(f.locks, lock)
	return nil
}

// resultsIn returns the command whose results a folder has, or "" if it has none. A report with nothing but errors is no result.
func resultsIn(dir string) Command {
	r, err := Read(dir)
	switch {
	case err == nil && r.HasResults():
		return r.command()
	case len(record.Names(dir)) > 0 && (err != nil || len(r.Plan) > 0): // a sweep that was killed or damaged, or can be resumed
		return SweepCommand
	}
	if _, err := os.Stat(filepath.Join(dir, SelftestFile)); err == nil {
		return SelftestCommand
	}
	return ""
}

// SweepIn returns the folder that has the sweep which was given out as its output folder.
func SweepIn(out string) string {
	if inner := filepath.Join(out, string(SweepCommand)); len(record.Names(out)) == 0 && len(record.Names(inner)) > 0 {
		return inner
	}
	return out
}

// Unfinished returns the folders in which killed commands have left results that never replaced those in Path, the newest first.
func (f *Folder) Unfinished() (dirs []string) {
	entries, _ := os.ReadDir(f.Path) // Claim has opened it
	for _, entry := range slices.Backward(entries) {
		if dir := filepath.Join(f.Path, entry.Name()); entry.IsDir() && strings.HasPrefix(entry.Name(), stagingPrefix) && dir != f.Work {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Begin makes Work an empty place for new results.
func (f *Folder) Begin() error {
	if resultsIn(f.Path) == "" {
		f.Work = f.Path
	} else {
		f.Work = filepath.Join(f.Path, fmt.Sprint(stagingPrefix, time.Now().UnixNano()))
	}
	return Prepare(f.Work)
}

// HasEarlierResults reports whether Path has results that Commit would replace.
func (f *Folder) HasEarlierResults() bool { return f.Work != f.Path }

// Commit replaces the earlier results with what has been written into Work. The reports are then to be written into Path.
func (f *Folder) Commit() error {
	if !f.HasEarlierResults() {
		return nil
	}
	if err := Prepare(f.Path); err != nil {
		return err
	}
	staged := f.Work
	f.Work = f.Path // so that Release leaves what could not be moved
	err := fs.WalkDir(os.DirFS(staged), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(f.Path, name), 0o755)
		}
		return os.Rename(filepath.Join(staged, name), filepath.Join(f.Path, name))
	})
	if err != nil {
		return fmt.Errorf("moving the new results out of %s: %w", staged, err)
	}
	for _, dir := range f.Unfinished() {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// Discard removes all that has been written since Begin.
func (f *Folder) Discard() error {
	if f.HasEarlierResults() {
		return os.RemoveAll(f.Work)
	}
	return Prepare(f.Work)
}

// Release removes results that were not committed, and lets other commands have the folder.
func (f *Folder) Release() {
	if f.Work != "" && f.HasEarlierResults() {
		_ = f.Discard() // the next Commit removes what is left
	}
	for _, dir := range slices.Backward(f.created) {
		_ = os.Remove(dir) // fails, as it should, if anything has been written
	}
	for _, lock := range f.locks {
		_ = lock.Close()
	}
}
