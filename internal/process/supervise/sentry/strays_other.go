//go:build !linux

package sentry

import "syscall"

func adopt() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// killStrays kills the program's process group. Only Linux can find a process that has left it, or count them.
func killStrays(group int) int {
	if syscall.Kill(-group, syscall.SIGKILL) == nil {
		return 1
	}
	return 0
}
