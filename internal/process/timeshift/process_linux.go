//go:build amd64 || arm64

package timeshift

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/telltale/telltale/internal/process/idle"
	"github.com/telltale/telltale/internal/timing"
)

const (
	// tableOffset is where, after the start of our code, the offset of each of the first eight clocks stands.
	tableOffset = 72
	// room is how many bytes at the end of the vDSO the code and the table take.
	room = 160
	// stopLimit is how long a process may take to stop.
	stopLimit = 30 * time.Second
)

// Process is a Go program whose clocks can be moved. It must be closed, which leaves its clocks as they are.
type Process struct {
	pid    int
	memory *os.File
	// start is the address of our code.
	start int64
	// poller is the thread that last waited for the program's next timer, if one did.
	poller int
}

// Attach prepares a process, which it stops for a moment. Its offsets are zero at first.
func Attach(pid int) (*Process, error) {
	if !IsGo(pid) {
		return nil, ErrNotGo
	}
	memory, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", pid), os.O_RDWR, 0)
	if err != nil {
		return nil, fmt.Errorf("opening its memory: %w", err)
	}
	p := &Process{pid: pid, memory: memory}
	if err := p.patch(); err != nil {
		p.Close()
		return nil, fmt.Errorf("redirecting its clock_gettime: %w", err)
	}
	return p, nil
}

func (p *Process) patch() error {
	base, image, err := p.readVDSO()
	if err != nil {
		return err
	}
	entry, err := symbolIn(image, clockGettime)
	if err != nil {
		return err
	}
	p.start = base + int64(len(image)-room)
	if p.Attached() { // by an earlier Process
		return nil
	}
	if !bytes.Equal(image[len(image)-room:], make([]byte, room)) {
		return errors.New("the vDSO has no room at its end")
	}
	if _, err := p.memory.WriteAt(shiftedClockGettime, p.start); err != nil {
		return err
	}
	jump := jumpBy(p.start - (base + entry))
	return p.whileStopped(base+entry, len(jump), func() error {
		_, err := p.memory.WriteAt(jump, base+entry)
		return err
	})
}

func (p *Process) readVDSO() (base int64, image []byte, err error) {
	proc, err := procfs.NewProc(p.pid)
	if err != nil {
		return 0, nil, err
	}
	all, err := proc.ProcMaps()
	if err != nil {
		return 0, nil, err
	}
	i := slices.IndexFunc(all, func(m *procfs.ProcMap) bool { return m.Pathname == "[vdso]" })
	if i < 0 {
		return 0, nil, errors.New("it has no vDSO")
	}
	base, image = int64(all[i].StartAddr), make([]byte, all[i].EndAddr-all[i].StartAddr)
	_, err = p.memory.ReadAt(image, base)
	return base, image, err
}

// symbolIn returns where a function begins in the vDSO.
func symbolIn(image []byte, name string) (int64, error) {
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return 0, err
	}
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })
	if i < 0 {
		return 0, fmt.Errorf("the vDSO has no %s", name)
	}
	return int64(symbols[i].Value), nil
}

// whileStopped calls change while all threads are stopped, and none is in the middle of the code that it replaces.
func (p *Process) whileStopped(code int64, length int, change func() error) error {
	defer func() { _ = unix.Kill(p.pid, unix.SIGCONT) }() // it fails only if the process has ended
	inTheWay := func(thread int) bool {
		at := systemCallOf(p.pid, thread).next
		return at > code && at < code+int64(length)
	}
	for begun := time.Now(); time.Since(begun) < stopLimit; time.Sleep(time.Millisecond) {
		if err := unix.Kill(p.pid, unix.SIGSTOP); err != nil {
			return err
		}
		threads := idle.Threads(p.pid)
		if slices.ContainsFunc(threads, func(thread int) bool { return !strings.ContainsRune("TZ", idle.State(p.pid, thread)) }) {
			continue
		}
		if !slices.ContainsFunc(threads, inTheWay) {
			return change()
		}
		_ = unix.Kill(p.pid, unix.SIGCONT)
	}
	return errors.New("it did not stop")
}

// Attached reports whether the process still runs the program that it had when it was attached to.
func (p *Process) Attached() bool {
	code := make([]byte, len(shiftedClockGettime))
	_, err := p.memory.ReadAt(code, p.start)
	return err == nil && bytes.Equal(code, shiftedClockGettime)
}

// Set changes the offsets, which must not shrink. The program's timers notice only after Wake.
func (p *Process) Set(o Offsets) error {
	var table [8]time.Duration
	table[unix.CLOCK_REALTIME], table[unix.CLOCK_REALTIME_COARSE] = o.Wall, o.Wall
	for _, clock := range []int{unix.CLOCK_MONOTONIC, unix.CLOCK_MONOTONIC_RAW, unix.CLOCK_MONOTONIC_COARSE, unix.CLOCK_BOOTTIME} {
		table[clock] = o.Monotonic
	}
	data, _ := binary.Append(nil, binary.NativeEndian, table) // its size is fixed
	_, err := p.memory.WriteAt(data, p.start+tableOffset)
	return err
}

// NextTimer is how far off the next timer of a sleeping program was when it went to sleep. It is zero if that cannot be seen.
func (p *Process) NextTimer() time.Duration {
	call := systemCallOf(p.pid, p.poller)
	if call.number != unix.SYS_EPOLL_PWAIT {
		p.poller = 0
		for _, thread := range idle.Threads(p.pid) {
			call = systemCallOf(p.pid, thread)
			if call.number == unix.SYS_EPOLL_PWAIT {
				p.poller = thread
				break
			}
		}
	}
	milliseconds := int32(call.fourthArgument)
	switch {
	case p.poller == 0:
		return 0
	case milliseconds < 0:
		return timing.Forever
	}
	return time.Duration(milliseconds) * time.Millisecond
}

// Wake follows NextTimer and Set, and has the program look at its timers again. It sends the signal with which Go preempts its own goroutines.
func (p *Process) Wake() {
	threads := []int{p.poller}
	if p.poller == 0 {
		threads = idle.Threads(p.pid)
	}
	for _, thread := range threads {
		_ = unix.Tgkill(p.pid, thread, unix.SIGURG) // it fails only if the thread has ended
	}
}

// Close releases the process.
func (p *Process) Close() { _ = p.memory.Close() }

// WaitsForChild reports whether a process only waits for a child of its own to end, as a shell in front of a program does.
func WaitsForChild(pid int) bool {
	number := systemCallOf(pid, pid).number
	return len(idle.Threads(pid)) == 1 && (number == unix.SYS_WAIT4 || number == unix.SYS_WAITID)
}

// systemCall is what a thread that does not run is doing. number is -1 unless it is in a system call.
type systemCall struct {
	number         int
	fourthArgument uint64
	// next is the address of its next instruction.
	next int64
}

func systemCallOf(pid, thread int) systemCall {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/syscall", pid, thread))
	call, fields := systemCall{number: -1}, strings.Fields(string(text))
	if len(fields) > 2 {
		call.next, _ = strconv.ParseInt(fields[len(fields)-1], 0, 64)
	}
	if len(fields) > 4 {
		call.number, _ = strconv.Atoi(fields[0])
		call.fourthArgument, _ = strconv.ParseUint(fields[4], 0, 64)
	}
	return call
}

// IsGo looks for the sections that Go's linker makes. A packager's tools may have left the build information itself unreadable.
func IsGo(pid int) bool {
	file, err := elf.Open(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return file.Section(".go.buildinfo") != nil || file.Section(".note.go.buildid") != nil
}

// RunsGo reports whether a process, and all that it has started, are Go programs or only wait for one.
func RunsGo(pid int) bool {
	return !slices.ContainsFunc(idle.Tree(pid), func(pid int) bool { return !IsGo(pid) && !WaitsForChild(pid) })
}
