package isolate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// buildRoot makes a view of the host's files with the mounts in it. No mount point is ever made on the host: a folder that
// needs one is replaced by a private one with the same entries. So are / and /tmp, where programs write by habit.
func buildRoot(root string, spec Spec) error {
	if err := errors.Join(syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""), os.Mkdir(root, 0o700)); err != nil {
		return err
	}
	private, mounts := []string{"/", "/tmp"}, []Mount{}
	for _, m := range spec.Mounts {
		existing, target := resolve(m.Target)
		mounts = append(mounts, Mount{m.Source, target})
		if existing != target {
			private = append(private, existing)
		}
	}
	var folders []string
	for _, folder := range spec.Folders {
		existing, whole := resolve(folder)
		folders = append(folders, whole)
		if existing != whole {
			private = append(private, existing)
		}
	}
	for _, kept := range spec.Keep {
		_, kept = resolve(kept)
		if slices.ContainsFunc(mounts, func(m Mount) bool { return strings.HasPrefix(kept, m.Target+"/") }) {
			mounts = append(mounts, Mount{kept, kept})
		}
	}
	slices.Sort(private) // a folder before those in it
	slices.SortStableFunc(mounts, func(a, b Mount) int { return strings.Compare(a.Target, b.Target) })
	for _, dir := range slices.Compact(private) {
		if err := mirror(root, dir); err != nil {
			return err
		}
	}
	for _, m := range mounts {
		if err := bind(m.Source, root+m.Target); err != nil {
			return fmt.Errorf("%s: %w", m.Target, err)
		}
	}
	for _, folder := range folders {
		if err := os.MkdirAll(root+folder, 0o755); err != nil {
			return err
		}
	}
	return nil
}

// resolve follows the host's links in a path, such as /var/run, and also returns the longest part of it that exists.
func resolve(name string) (existing, whole string) {
	const oPath = 0x200000 // O_PATH, which needs no permission to read the file
	if file, err := os.OpenFile(name, oPath, 0); err == nil {
		resolved, err := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
		_ = file.Close()
		if err == nil {
			return resolved, resolved
		}
	}
	if name == path.Dir(name) {
		return name, name
	}
	existing, whole = resolve(path.Dir(name))
	return existing, path.Join(whole, path.Base(name))
}

// mirror puts a private folder in the place of one of the host's, with the same entries.
func mirror(root, dir string) error {
	// The root is itself inside a folder that is bound here, and must not be copied along.
	err := errors.Join(syscall.Mount("tmpfs", root+dir, "tmpfs", 0, ""), syscall.Mount("", root+dir, "", syscall.MS_UNBINDABLE, ""))
	entries, _ := os.ReadDir(dir) // a folder that the user cannot read is left empty
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		var failure error
		if target, noLink := os.Readlink(name); noLink == nil {
			failure = os.Symlink(target, root+name)
		} else {
			failure = bind(name, root+name)
		}
		if failure != nil && !errors.Is(failure, fs.ErrNotExist) && !errors.Is(failure, fs.ErrPermission) {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
		}
	}
	return err
}

func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if _, absent := os.Stat(target); absent != nil {
		err = errors.Join(os.MkdirAll(path.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
	}
	if err != nil {
		return err
	}
	return syscall.Mount(source, target, "", syscall.MS_BIND|syscall.MS_REC, "")
}
