package sentry

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

const prSetChildSubreaper = 36

// adopt makes this process the parent of every orphan below it, even one that has left its process group.
func adopt() *syscall.SysProcAttr {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0)
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killStrays kills what the program left behind, a generation at a time, and counts it.
func killStrays(group int) (count int) {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if err == syscall.ECHILD { //nolint:errorlint // a bare errno
			return count
		}
		if pid != 0 {
			continue
		}
		strays := children()
		_ = syscall.Kill(-group, syscall.SIGKILL)
		killed := 0
		for _, stray := range strays {
			if syscall.Kill(stray, syscall.SIGKILL) == nil {
				_, _ = syscall.Wait4(stray, nil, 0, nil)
				killed++
			}
		}
		if killed == 0 {
			return count
		}
		count += killed
	}
}

func children() (pids []int) {
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// "pid (name) state ppid ...", where the name may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == self {
			pids = append(pids, pid)
		}
	}
	return pids
}
