package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/telltale/telltale/internal/spec"
)

// child is the parent's end of a worker process, which lives until it is ended.
type child struct {
	command *exec.Cmd
	stdin   io.WriteCloser
	// patience is how long a seat may take to stop.
	patience time.Duration
	// gone is closed when the process has ended, and obituary then says how.
	gone     chan struct{}
	obituary string

	sending sync.Mutex
	briefed bool

	mu    sync.Mutex
	seats []*seat
}

// seat is the parent's end of one of a worker's Stages.
type seat struct {
	*child
	number   int
	messages chan message
	// finished is closed after its last message.
	finished chan struct{}
	stopping sync.Once
}

func startChild(config spec.Config, tmp string) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	messages, sink, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = sink.Close() }()
	c := &child{command: exec.Command(self, WorkerCommand), patience: config.Timing.Setup(), gone: make(chan struct{})}
	var stderr strings.Builder
	c.command.Stderr, c.command.ExtraFiles, c.command.WaitDelay = &stderr, []*os.File{sink}, c.patience
	// Its files lie inside ours, so they go even if it is killed. Ctrl-C at the terminal is for the parent alone.
	c.command.Env, c.command.SysProcAttr = append(os.Environ(), "TMPDIR="+tmp), &syscall.SysProcAttr{Setpgid: true}
	if c.stdin, err = c.command.StdinPipe(); err == nil {
		err = c.command.Start()
	}
	if err != nil {
		return nil, errors.Join(err, messages.Close())
	}
	go func() {
		c.deliver(messages)
		_ = messages.Close()
		_ = c.stdin.Close()
		_ = c.command.Wait()
		c.obituary = strings.TrimSpace(fmt.Sprintf("%s\n%.4000s", c.command.ProcessState, stderr.String()))
		close(c.gone)
	}()
	return c, nil
}

// deliver hands each message to its seat. A seat speaks only when it has been spoken to, so somebody is listening.
func (c *child) deliver(messages io.Reader) {
	for decoder := json.NewDecoder(messages); ; {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		c.mu.Lock()
		s := c.seats[m.Seat]
		c.mu.Unlock()
		if s.messages <- m; m.Finished {
			close(s.finished)
		}
	}
}

func (c *child) alive() bool {
	select {
	case <-c.gone:
		return false
	default:
		return true
	}
}

// end tells the process to stop, has it killed if that takes too long, and waits.
func (c *child) end() {
	_ = c.stdin.Close()
	c.insist(nil)
	<-c.gone
}

// insist kills the process unless it ends, or done is closed, in time.
func (c *child) insist(done <-chan struct{}) {
	select {
	case <-done:
	case <-c.gone:
	case <-time.After(c.patience):
		_ = c.command.Process.Kill()
	}
}

func (c *child) newSeat() *seat {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &seat{child: c, number: len(c.seats), messages: make(chan message, 1), finished: make(chan struct{})}
	c.seats = append(c.seats, s)
	return s
}

// give sends an order. Only the process's first has the subjects, whose CRDs can be large. If it cannot be sent the process
// has died, which next will say.
func (s *seat) give(o order) {
	s.sending.Lock()
	defer s.sending.Unlock()
	if o.Seat = s.number; s.briefed {
		o.Subjects = nil
	}
	s.briefed = s.briefed || !o.Stop
	_ = json.NewEncoder(s.stdin).Encode(o)
}

// next returns the seat's next message, or else says how the process has ended.
func (s *seat) next() (message, error) {
	select {
	case m := <-s.messages:
		return m, nil
	case <-s.gone:
		if len(s.messages) > 0 {
			return <-s.messages, nil
		}
		return message{}, fmt.Errorf("a worker ended early: %s", s.obituary)
	}
}

// stop tells the seat to finish, and does not wait.
func (s *seat) stop() {
	s.stopping.Do(func() {
		go s.insist(s.finished)
		s.give(order{Stop: true})
	})
}

// retire ends a seat that is idle, and returns what went wrong as it cleaned up.
func (s *seat) retire() error {
	s.stop()
	m, err := s.next()
	if m.Error != "" {
		return errors.New(m.Error)
	}
	return err
}
