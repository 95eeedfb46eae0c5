// Package supervise runs programs so that nothing of them outlives their owner, and reports how they ended.
//
// Between the owner and the program stands a supervisor: the owner's own executable, started through a link with a
// special name, which this package's init function recognises. The owner holds a lock on a file. When the lock is
// released, by the owner or by its death, the supervisor kills the program and all that it started.
//
// The package imports little, so that it is initialised, and takes over, before the rest of a large program.
package supervise

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/telltale/telltale/internal/process/isolate"
)

// The files in a process's folder.
const (
	linkFile    = "telltale-supervisor"
	commandFile = "command.json"
	lockFile    = "owner.lock"
	pidFile     = "pid"
	exitFile    = "exit.json"
)

// drainLimit bounds the wait for the last output, which a process that could not be killed would hold open.
const drainLimit = time.Second

func init() {
	if len(os.Args) == 0 || filepath.Base(os.Args[0]) != linkFile {
		return
	}
	dir := filepath.Dir(os.Args[0])
	exit, err := supervise(dir, os.Args[1:])
	if err != nil {
		exit = &Exit{StartError: err.Error()}
	}
	if exit != nil {
		data, _ := json.Marshal(exit)
		_ = os.WriteFile(filepath.Join(dir, exitFile), data, 0o600)
	}
	// Not os.Exit, which in a test binary would run the hooks of coverage and of the race detector.
	syscall.Exit(0)
}

func supervise(dir string, extra []string) (*Exit, error) {
	var command Command
	data, err := os.ReadFile(filepath.Join(dir, commandFile))
	if err == nil {
		err = json.Unmarshal(data, &command)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the command: %w", err)
	}
	if slices.Equal(extra, []string{"--help"}) {
		fmt.Println(command.Help)
		return nil, nil
	}
	lock, err := os.Open(filepath.Join(dir, lockFile))
	if err != nil {
		return nil, err
	}
	output, sink, err := os.Pipe()
	if err != nil {
		return nil, err
	}

	// SIGPIPE comes when the owner has died, which is just when there is work to do.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	child := exec.Command(command.Args[0], append(command.Args[1:], extra...)...)
	child.Env, child.Dir = command.Env, command.Dir
	child.Stdout, child.Stderr = sink, sink
	if child.SysProcAttr = adopt(); command.Isolation != nil {
		if child.SysProcAttr.Chroot, err = isolate.Enter(dir, *command.Isolation); err != nil {
			return nil, err
		}
		child.Dir = cmp.Or(child.Dir, "/") // and not one outside its root
	}
	slacken(command.TimerSlack)
	if err := child.Start(); err != nil {
		return nil, err
	}
	_ = sink.Close()
	pid := child.Process.Pid
	_ = os.WriteFile(filepath.Join(dir, pidFile), []byte(strconv.Itoa(pid)), 0o600)

	drained := make(chan struct{})
	go func() {
		_, _ = io.Copy(os.Stdout, output)
		close(drained)
	}()
	released := make(chan struct{})
	go func() {
		for syscall.Flock(int(lock.Fd()), syscall.LOCK_SH) == syscall.EINTR { //nolint:errorlint,revive // a bare errno; retry
		}
		close(released)
	}()
	ended := make(chan syscall.WaitStatus)
	go func() { ended <- reapUntil(pid) }()

	exit := &Exit{}
	for {
		select {
		case <-stop:
			exit.Asked = true
			_ = child.Process.Signal(syscall.SIGTERM)
		case <-released:
			released, exit.Asked = nil, true
			_ = child.Process.Kill()
		case status := <-ended:
			if status.Signaled() {
				exit.Signal = status.Signal()
			} else {
				exit.Code = status.ExitStatus()
			}
			exit.Strays = killStrays(pid)
			select {
			case <-drained:
			case <-time.After(drainLimit):
			}
			return exit, nil
		}
	}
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
