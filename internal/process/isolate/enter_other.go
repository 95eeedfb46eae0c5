//go:build !linux

package isolate

import (
	"errors"
	"syscall"
)

// Advice completes "private namespaces cannot be had here: ...".
const Advice = "Only Linux has them: run telltale in a Linux container or virtual machine"

var errNotLinux = errors.New("this is not Linux")

// Unshare cannot work here.
func Unshare(*syscall.SysProcAttr) error { return errNotLinux }

// Enter cannot work here.
func Enter(string, Spec) (string, error) { return "", errNotLinux }

// SetUser does nothing here.
func SetUser(*syscall.SysProcAttr, Spec) {}
