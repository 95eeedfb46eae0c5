// Package scratch makes temporary folders that do not outlive their owner for long. The owner holds a lock on its
// folder, which the kernel drops however the owner ends, and the next owner removes every folder that is unlocked.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const prefix = "telltale-scratch-"

// Dir is a private temporary folder.
type Dir struct {
	Path string
	lock *os.File
}

// New removes the folders of dead owners, and makes a new one.
func New() (*Dir, error) {
	root, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, fmt.Errorf("finding the temporary folder: %w", err)
	}
	removeAbandoned(root)
	for {
		path, err := os.MkdirTemp(root, prefix)
		if err != nil {
			return nil, fmt.Errorf("making a temporary folder: %w", err)
		}
		lock, err := claim(path)
		if err == nil {
			return &Dir{Path: path, lock: lock}, nil
		}
		// Another process can take the folder for abandoned in the moment before it is locked.
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("locking a temporary folder: %w", err), os.Remove(path))
		}
	}
}

// Remove deletes the folder. It is safe to call twice.
func (d *Dir) Remove() error {
	err := RemoveAll(d.Path)
	_ = d.lock.Close()
	return err
}

// RemoveAll is os.RemoveAll for trees in which a subject has left read-only folders.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

func claim(path string) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		_, err = os.Lstat(path)
	}
	if err != nil {
		_ = dir.Close()
		return nil, err
	}
	return dir, nil
}

func removeAbandoned(root string) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		path := filepath.Join(root, entry.Name())
		if lock, err := claim(path); err == nil {
			_ = (&Dir{Path: path, lock: lock}).Remove()
		}
	}
}
