package plane

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/supervise"
)

// Death is the end of one of the plane's processes.
type Death struct {
	Name    string
	Process *supervise.Process
	// Silence is set if the process is still there, and is how long it has not answered.
	Silence time.Duration
	// fullDisk is the temporary folder, if its disk was full when the process ended.
	fullDisk string
}

func (d *Death) Error() string {
	switch {
	case d.Silence > 0:
		return fmt.Sprintf("%s has not answered for %s", d.Name, d.Silence)
	case d.fullDisk != "":
		return fmt.Sprintf("there is no space left on the device of %s (TMPDIR chooses another), and %s %s", d.fullDisk, d.Name, d.Process.ExitSummary())
	}
	return d.Name + " " + d.Process.ExitSummary()
}

// IsAPIServer reports whether it was the apiserver that ended.
func (d *Death) IsAPIServer() bool { return d.Name == binaries.APIServer }

// Replaceable reports whether an error says that a plane was lost in a way that says nothing about the next one: a process of it
// hung, or got SIGKILL, as when the machine is short of memory.
func Replaceable(err error) bool {
	var death *Death
	if !errors.As(err, &death) {
		return false
	}
	return death.Silence > 0 || death.Process.Exit().Signal == syscall.SIGKILL && death.Process.Exit().Flooded == 0
}

// minFreeDisk is the free space below which a disk counts as full. A program may die of that with a message that does not say so.
const minFreeDisk = 1 << 20

// deathOf describes a process that has just ended.
func deathOf(name string, process *supervise.Process) *Death {
	death := &Death{Name: name, Process: process}
	var disk syscall.Statfs_t
	if syscall.Statfs(os.TempDir(), &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < minFreeDisk {
		death.fullDisk = os.TempDir()
	}
	return death
}
