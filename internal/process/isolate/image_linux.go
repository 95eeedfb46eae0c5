package isolate

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"unsafe"
)

// buildImageRoot makes a view of an image's files with the mounts in it. What the program writes elsewhere than in a mount goes to a
// layer in memory, so the image stays as it is.
func buildImageRoot(root string, spec Spec) error {
	if err := errors.Join(syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""), os.Mkdir(root, 0o700)); err != nil {
		return err
	}
	if err := overlay(root, spec.Image); err != nil {
		return fmt.Errorf("mounting the image, which takes Linux 5.12 or later: %w", err)
	}
	if err := mountSystem(root); err != nil {
		return err
	}
	mounts := slices.Clone(spec.Mounts)
	for _, kept := range spec.Keep {
		mounts = append(mounts, Mount{Source: kept, Target: kept})
	}
	for i, m := range mounts { // so that /run comes before /var/run/secrets, where one is a link to the other
		if target, err := ResolveIn(root, m.Target); err == nil {
			mounts[i].Target = target
		}
	}
	slices.SortStableFunc(mounts, func(a, b Mount) int { return strings.Compare(a.Target, b.Target) })
	for _, m := range mounts {
		if _, err := bindIn(root, m.Source, m.Target); err != nil {
			return err
		}
	}
	for _, dir := range spec.Folders {
		resolved, err := ResolveIn(root, dir)
		if err == nil {
			err = os.MkdirAll(root+resolved, 0o755)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// overlay mounts an image at root, under a writable layer. The layers lie in a file system that the overlay then covers. They are
// named from there, because the options of a mount cannot hold every path.
func overlay(root, image string) error {
	if err := errors.Join(syscall.Mount("tmpfs", root, "tmpfs", 0, ""), os.Chdir(root)); err != nil {
		return err
	}
	if err := errors.Join(bind(image, "lower"), os.Mkdir("upper", 0o755), os.Mkdir("work", 0o700)); err != nil {
		return err
	}
	return syscall.Mount("overlay", root, "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work,userxattr")
}

// mountSystem gives an image what every container has in /proc, /sys and /dev. The first two are read-only, because a program that
// sets a kernel parameter there would set the machine's.
func mountSystem(root string) error {
	for _, dir := range []string{"/proc", "/sys"} {
		target, err := bindIn(root, dir, dir)
		if err == nil {
			err = makeReadOnly(target)
		}
		if err != nil {
			return fmt.Errorf("mounting %s read-only, which takes Linux 5.12 or later: %w", dir, err)
		}
	}
	dev := root + "/dev"
	if err := errors.Join(os.RemoveAll(dev), os.Mkdir(dev, 0o755), os.Mkdir(dev+"/shm", 0o777)); err != nil {
		return err
	}
	var err error
	for _, name := range []string{"null", "zero", "full", "random", "urandom"} {
		err = errors.Join(err, bind(path.Join("/dev", name), path.Join(dev, name)))
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		err = errors.Join(err, os.Symlink("/proc/self/fd"+target, path.Join(dev, name)))
	}
	return err
}

// bindIn mounts a file or folder of the host in an image, whose links may not lead out of it. It returns the mount point.
func bindIn(root, source, target string) (string, error) {
	resolved, err := ResolveIn(root, target)
	if err == nil {
		err = bind(source, root+resolved)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", target, err)
	}
	return root + resolved, nil
}

// makeReadOnly changes a mount and all below it.
func makeReadOnly(target string) error {
	const mountSetattr, atRecursive, readOnly = 442, 0x8000, 1
	name, err := syscall.BytePtrFromString(target)
	if err != nil {
		return err
	}
	attributes := [4]uint64{readOnly} // a struct mount_attr, with the attributes to set first
	_, _, errno := syscall.Syscall6(mountSetattr, 0, uintptr(unsafe.Pointer(name)), atRecursive, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return errno
	}
	return nil
}
