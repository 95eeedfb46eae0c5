package bench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"

	"github.com/telltale/telltale/internal/dev/testbed"
)

// binary is the path of the telltale command.
type binary string

func build(b *testing.B) binary {
	path, err := testbed.BuildCommand(b.TempDir())
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	return binary(path)
}

// in prepares a run whose processes can be told by their temporary folder.
func (c binary) in(tmp string, args ...string) *exec.Cmd {
	process := exec.Command(string(c), args...)
	process.Env = append(os.Environ(), "TMPDIR="+tmp)
	return process
}

// peakMemory samples the memory of telltale's own processes while a run goes on.
func (c binary) peakMemory(b *testing.B, tmp string, every time.Duration, run func()) int {
	return peakOf(b, every, func() int { return c.memory(b, tmp) }, run)
}

// peakOf samples a figure while a run goes on.
func peakOf(b *testing.B, every time.Duration, sample func() int, run func()) int {
	ctx, done := context.WithCancel(b.Context())
	result := make(chan int, 1)
	go func() {
		peak := 0
		for ; ctx.Err() == nil; time.Sleep(every) {
			peak = max(peak, sample())
		}
		result <- peak
	}()
	func() { defer done(); run() }()
	return <-result
}

// memory is the sum of the proportional set sizes of the parent, its workers and their supervisors. etcd, the
// apiservers and the subjects are not telltale's own.
func (c binary) memory(b *testing.B, tmp string) (total int) {
	for _, process := range testbed.Under(b, tmp) {
		proc := fmt.Sprint("/proc/", process.PID)
		args, _ := os.ReadFile(proc + "/cmdline")
		if exe, _ := os.Readlink(proc + "/exe"); exe != string(c) || bytes.Contains(args, []byte("\x00reference\x00")) {
			continue
		}
		total += proportionalSetSize(process.PID)
	}
	return total
}

func proportionalSetSize(pid int) int {
	process, err := procfs.NewProc(pid)
	if err != nil { // it has ended
		return 0
	}
	rollup, _ := process.ProcSMapsRollup()
	return int(rollup.Pss)
}
