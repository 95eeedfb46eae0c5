// Package idle tells whether processes have nothing to do. It reads Linux's /proc, and on other systems finds no process.
package idle

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Threads lists those of a process.
func Threads(pid int) (threads []int) {
	dir, err := os.Open(fmt.Sprintf("/proc/%d/task", pid))
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	names, _ := dir.Readdirnames(-1) // what it has read is all that there is of a process that has just ended
	for _, name := range names {
		thread, _ := strconv.Atoi(name)
		threads = append(threads, thread)
	}
	return threads
}

// State is the letter for a thread's state, such as R for running and S for sleeping. It is Z for one that has ended.
func State(pid, thread int) rune {
	fields := statOf(pid, thread)
	if len(fields) == 0 {
		return 'Z'
	}
	return rune(fields[0])
}

// Parent returns that of a process, or zero.
func Parent(pid int) (parent int) {
	var state rune
	_, _ = fmt.Sscanf(string(statOf(pid, pid)), "%c %d", &state, &parent)
	return parent
}

// statOf returns the first fields of a thread's stat that follow its name. It is read hundreds of times a second, so it does not go
// through package os.
func statOf(pid, thread int) []byte {
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/task/"+strconv.Itoa(thread)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }()
	line := make([]byte, 64)
	n, _ := syscall.Read(fd, line)
	line = line[:max(n, 0)]
	if end := bytes.LastIndex(line, []byte(") ")); end >= 0 {
		return line[end+2:]
	}
	return nil
}

// Children lists the processes that one thread of a process has started.
func Children(pid, thread int) (children []int) {
	list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", pid, thread))
	for child := range strings.FieldsSeq(string(list)) {
		number, _ := strconv.Atoi(child)
		children = append(children, number)
	}
	return children
}

// Tree returns a process with all that it has started.
func Tree(pid int) []int {
	all := []int{pid}
	for _, thread := range Threads(pid) {
		for _, child := range Children(pid, thread) {
			all = append(all, Tree(child)...)
		}
	}
	return all
}

// Asleep reports whether each thread of the processes sleeps. A process that has ended does not.
func Asleep(pids ...int) bool {
	for _, pid := range pids {
		threads := Threads(pid)
		if len(threads) == 0 || slices.ContainsFunc(threads, func(thread int) bool { return State(pid, thread) != 'S' }) {
			return false
		}
	}
	return true
}
