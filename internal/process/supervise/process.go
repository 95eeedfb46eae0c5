// Package supervise runs programs so that nothing of them outlives their owner, and reports how they ended.
//
// Between the owner and the program stands a supervisor: the owner's own executable, which the package sentry takes over. The owner
// holds a lock on a file. When the lock is released, by the owner or by its death, the supervisor kills the program and all that it started.
package supervise

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/telltale/telltale/internal/process/isolate"
	"github.com/telltale/telltale/internal/process/relay"
	"github.com/telltale/telltale/internal/process/supervise/sentry"
)

// Command is a program to run.
type Command struct {
	Args []string // the program, then its arguments
	Env  []string // nil means the owner's
	Dir  string
	// Help is the supervisor's own answer to a lone --help, with which envtest would otherwise start the program twice.
	Help string
	// Keep is how many bytes of the newest output are kept; zero means 1 MiB.
	Keep int
	// Limit is how many bytes the program may write before it is killed; zero means any amount.
	Limit int
	// TimerSlack, on Linux, is how late its timers may fire, so that the kernel can serve several at once.
	TimerSlack time.Duration
	// Isolation, if set, has Start run it in private namespaces.
	Isolation *isolate.Spec
	// Cluster answers at the ClusterPorts of Isolation.
	Cluster relay.Cluster
}

// order does for the supervisor what os/exec would: it finds the program, and settles its variables.
func (c Command) order() sentry.Order {
	if c.Isolation != nil {
		c.Dir = cmp.Or(c.Dir, "/") // and not one outside its root
	}
	program := exec.Command(c.Args[0])
	program.Env, program.Dir = c.Env, c.Dir
	o := sentry.Order{Path: program.Path, Args: c.Args, Env: program.Environ(), Dir: c.Dir, Help: c.Help, TimerSlack: c.TimerSlack, Isolation: c.Isolation}
	if program.Err != nil {
		o.Missing = program.Err.Error()
	}
	return o
}

// Exit is how a program ended.
type Exit struct {
	sentry.Exit
	// Flooded is the limit on output, if it was killed for passing that.
	Flooded int
}

// String completes a sentence that begins with the program's name.
func (e Exit) String() string {
	text := fmt.Sprintf("exited with status %d", e.Code)
	switch {
	case e.StartError != "":
		return "could not be run: " + e.StartError
	case e.Flooded > 0:
		text = fmt.Sprintf("flooded its output (more than %d MiB) and was killed", e.Flooded>>20)
	case e.Signal != 0:
		text = fmt.Sprintf("was killed by signal %d (%s)", int(e.Signal), e.Signal)
	}
	if e.Strays > 0 {
		text += fmt.Sprintf(", leaving %d forked process(es) behind, which were killed", e.Strays)
	}
	return text
}

// Process is a supervised program.
type Process struct {
	// Output is what it wrote to standard output and standard error.
	Output *Output

	dir      string
	kill     *os.File
	term     *os.File
	sink     *os.File
	own      *exec.Cmd
	link     *relay.Link
	launched sync.Once
	running  chan struct{}
	done     chan struct{}
	flooded  atomic.Bool
	exit     Exit
}

// Start runs a program. Its files go into a new folder under parent.
func Start(parent string, command Command) (*Process, error) {
	p, err := Prepare(parent, command)
	if err != nil {
		return nil, err
	}
	supervisor := exec.Command(p.Path())
	supervisor.Env = append(os.Environ(), "GOMAXPROCS=1") // a tenth less memory; the program's variables are in the order
	supervisor.Stdout, supervisor.Stderr = p.sink, p.sink
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if command.Isolation == nil {
		err = supervisor.Start()
	} else {
		err = isolate.Unshare(supervisor.SysProcAttr)
		if err == nil {
			p.link, err = relay.Start(supervisor, command.Isolation, command.Cluster)
		}
	}
	if err != nil {
		p.Kill()
		return nil, fmt.Errorf("starting the supervisor of %s: %w", command.Args[0], err)
	}
	p.own = supervisor
	p.Launched()
	return p, nil
}

// Prepare readies a program for another launcher, which is to run Path with its output going to Sink, and then call
// Launched. Arguments to Path are appended to the command.
func Prepare(parent string, command Command) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding the supervisor: %w", err)
	}
	dir, err := os.MkdirTemp(parent, "process-")
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(command.order())
	if err != nil {
		return nil, err
	}
	p := &Process{dir: dir, Output: newOutput(command.Keep), running: make(chan struct{}), done: make(chan struct{})}
	if err := errors.Join(os.WriteFile(filepath.Join(dir, sentry.OrderFile), data, 0o600), os.Symlink(self, p.Path())); err != nil {
		return nil, err
	}
	var source *os.File
	p.kill, err = createLocked(dir, sentry.KillLock)
	if err == nil {
		p.term, err = createLocked(dir, sentry.TermLock)
	}
	if err == nil {
		source, p.sink, err = os.Pipe()
	}
	if err != nil {
		_, _ = p.kill.Close(), p.term.Close()
		return nil, err
	}
	go p.follow(source, command.Limit)
	return p, nil
}

// createLocked makes a file, which is locked until it is closed.
func createLocked(dir, name string) (*os.File, error) {
	file, err := os.Create(filepath.Join(dir, name))
	if err == nil {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}
	return file, err
}

// Path is the executable that another launcher is to run.
func (p *Process) Path() string { return filepath.Join(p.dir, sentry.LinkFile) }

// Sink is where another launcher is to send the output.
func (p *Process) Sink() io.Writer { return p.sink }

// Launched says that the launcher has done its part, whether or not that worked.
func (p *Process) Launched() {
	p.launched.Do(func() {
		_ = p.sink.Close()
		close(p.running)
	})
}

// follow reads the output to its end, which comes when the supervisor exits.
func (p *Process) follow(source *os.File, limit int) {
	defer close(p.done)
	buffer := make([]byte, 64<<10)
	for {
		n, err := source.Read(buffer)
		if n > 0 && !p.flooded.Load() {
			if total := p.Output.add(buffer[:n]); limit > 0 && total > limit {
				p.flooded.Store(true)
				p.Release()
			}
		}
		if err != nil {
			break
		}
	}
	_ = source.Close()
	<-p.running
	if p.own != nil {
		_ = p.own.Wait()
	}
	if p.link != nil {
		p.link.Close()
	}
	_, _ = p.kill.Close(), p.term.Close()
	data, err := os.ReadFile(filepath.Join(p.dir, sentry.ExitFile))
	if err != nil || json.Unmarshal(data, &p.exit.Exit) != nil {
		p.exit.StartError = "its supervisor was killed, or could not write to the temporary folder"
	}
	if p.flooded.Load() {
		p.exit.Flooded, p.exit.Asked = limit, false
	}
}

// Done is closed once the program and all that it started are gone.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit waits for the end and describes it.
func (p *Process) Exit() Exit {
	<-p.done
	return p.exit
}

// Ended reports whether the program is gone, without waiting.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// PID is the program's process id, or zero if it has not started yet.
func (p *Process) PID() int {
	data, _ := os.ReadFile(filepath.Join(p.dir, sentry.PIDFile))
	pid, _ := strconv.Atoi(string(data))
	return pid
}

// Release has the supervisor kill the program, and does not wait.
func (p *Process) Release() { _ = p.kill.Close() }

// Kill ends the program with SIGKILL and waits.
func (p *Process) Kill() Exit {
	p.Release()
	p.Launched()
	return p.Exit()
}

// Stop ends a program with SIGTERM, or after grace with SIGKILL, and reports whether SIGTERM sufficed.
func (p *Process) Stop(grace time.Duration) (obeyed bool) {
	if p.PID() == 0 {
		p.Kill()
		return true
	}
	_ = p.term.Close()
	select {
	case <-p.done:
		return true
	case <-time.After(grace):
		p.Kill()
		return false
	}
}

// ExitSummary says how the program ended, with the end of its output. It waits for the end.
func (p *Process) ExitSummary() string { return p.Exit().String() + p.Output.DescribeTail() }
