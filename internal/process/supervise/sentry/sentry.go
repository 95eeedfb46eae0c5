// Package sentry is the supervisor's own program: what the owner's executable does when it is started through a link with a special name.
//
// It takes over in an init function, and a sweep has dozens at once. Go initialises packages in the order of their paths as far as their
// imports allow, so an import of net, os/exec, os/signal or path/filepath would let hundreds go first, and triple the memory of each.
package sentry

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/telltale/telltale/internal/process/isolate"
)

// The files in a process's folder.
const (
	LinkFile  = "telltale-supervisor"
	OrderFile = "order.json"
	// KillLock and TermLock are locked by the owner. As each is released, the program gets SIGKILL or SIGTERM.
	KillLock = "kill.lock"
	TermLock = "term.lock"
	PIDFile  = "pid"
	ExitFile = "exit.json"
)

// Order is the program to run.
type Order struct {
	// Path is its file. If there is none, Missing says why.
	Path, Missing string
	Args, Env     []string
	Dir, Help     string
	TimerSlack    time.Duration
	Isolation     *isolate.Spec
}

// Exit is how the program ended.
type Exit struct {
	Code   int
	Signal syscall.Signal
	// StartError is set if the program never ran, or its end is not known.
	StartError string
	// Asked is set if it ended after it was told to.
	Asked bool
	// Strays counts the processes that it left behind, which were killed.
	Strays int
}

// drainLimit bounds the wait for the last output, which a process that could not be killed would hold open.
const drainLimit = time.Second

func init() {
	if len(os.Args) == 0 || path.Base(os.Args[0]) != LinkFile {
		return
	}
	dir := path.Dir(os.Args[0])
	order, err := readOrder(dir)
	if err == nil && slices.Equal(os.Args[1:], []string{"--help"}) {
		fmt.Println(order.Help)
		syscall.Exit(0)
	}
	var exit Exit
	order.Args = append(order.Args, os.Args[1:]...)
	if err == nil {
		exit, err = supervise(dir, order)
	}
	if err != nil {
		exit.StartError = err.Error()
	}
	data, _ := json.Marshal(exit)
	_ = os.WriteFile(path.Join(dir, ExitFile), data, 0o600)
	// Not os.Exit, which in a test binary would run the hooks of coverage and of the race detector.
	syscall.Exit(0)
}

func readOrder(dir string) (order Order, err error) {
	data, err := os.ReadFile(path.Join(dir, OrderFile))
	if err == nil {
		err = json.Unmarshal(data, &order)
	}
	if err != nil {
		return order, fmt.Errorf("reading the command: %w", err)
	}
	return order, nil
}

func supervise(dir string, order Order) (exit Exit, err error) {
	if order.Missing != "" {
		return Exit{StartError: order.Missing}, nil
	}
	kill, err := released(path.Join(dir, KillLock))
	if err != nil {
		return exit, err
	}
	term, err := released(path.Join(dir, TermLock))
	if err != nil {
		return exit, err
	}
	// A failed write to os.Stdout would end the process, and one to another descriptor of the same pipe does not.
	out, err := syscall.Dup(syscall.Stdout)
	if err != nil {
		return exit, err
	}
	syscall.CloseOnExec(out)
	child, output, err := start(dir, order)
	if err != nil {
		return exit, err
	}
	// A signal that ends the owner may reach the supervisor too, just when it must clean up. The signals are ignored only now, because
	// the program would otherwise inherit that.
	ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	_ = os.WriteFile(path.Join(dir, PIDFile), []byte(strconv.Itoa(child.Pid)), 0o600)

	drained := make(chan struct{})
	go func() {
		_, _ = io.Copy(os.NewFile(uintptr(out), "output"), output)
		close(drained)
	}()
	ended := make(chan syscall.WaitStatus)
	go func() { ended <- reapUntil(child.Pid) }()
	for {
		select {
		case <-term:
			term, exit.Asked = nil, true
			_ = child.Signal(syscall.SIGTERM)
		case <-kill:
			kill, exit.Asked = nil, true
			_ = child.Kill()
		case status := <-ended:
			if status.Signaled() {
				exit.Signal = status.Signal()
			} else {
				exit.Code = status.ExitStatus()
			}
			exit.Strays = killStrays(child.Pid)
			select {
			case <-drained:
			case <-time.After(drainLimit):
			}
			return exit, nil
		}
	}
}

func start(dir string, order Order) (child *os.Process, output *os.File, err error) {
	output, sink, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = sink.Close() }()
	attr := &os.ProcAttr{Dir: order.Dir, Env: order.Env, Files: []*os.File{os.Stdin, sink, sink}, Sys: adopt()}
	if order.Isolation != nil {
		attr.Sys.Chroot, err = isolate.Enter(dir, *order.Isolation)
		if err != nil {
			return nil, nil, err
		}
		isolate.SetUser(attr.Sys, *order.Isolation)
	}
	setTimerSlack(order.TimerSlack)
	child, err = os.StartProcess(order.Path, order.Args, attr)
	return child, output, err
}

// released returns a channel that is closed once nobody has the file locked.
func released(file string) (<-chan struct{}, error) {
	lock, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	free := make(chan struct{})
	go func() {
		for syscall.Flock(int(lock.Fd()), syscall.LOCK_SH) == syscall.EINTR { //nolint:errorlint,revive // a bare errno; retry
		}
		_ = lock.Close()
		close(free)
	}()
	return free, nil
}

// reapUntil collects children, adopted ones too, until pid has ended.
func reapUntil(pid int) syscall.WaitStatus {
	for {
		var status syscall.WaitStatus
		got, err := syscall.Wait4(-1, &status, 0, nil)
		if got == pid || err == syscall.ECHILD { //nolint:errorlint // a bare errno
			return status
		}
	}
}
