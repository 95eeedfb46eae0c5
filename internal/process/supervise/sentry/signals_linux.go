package sentry

import (
	"syscall"
	"unsafe"
)

// ignore is signal.Ignore without the import.
func ignore(signals ...syscall.Signal) {
	const sigIgn, maskSize = 1, 8
	action := [4]uintptr{sigIgn} // a struct sigaction: the handler, and no flags, restorer or mask
	for _, signal := range signals {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, maskSize, 0, 0)
	}
}
