package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/stage"
)

// workerProcess is the parent's end of the worker.
type workerProcess struct {
	command *exec.Cmd
	stdin   io.WriteCloser
	// messages is closed when the process has ended, and exit then says how.
	messages chan message
	exit     string
	// subjects are those that it has been sent.
	subjects []*subjectfile.File
}

// messageBacklog lets the worker go on while the parent judges a result or writes an order.
const messageBacklog = 4 * maxProcs

// startWorker starts the worker, with its temporary files in tmp. patience is how long its output may stay open after its end.
func startWorker(tmp string, patience time.Duration) (*workerProcess, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	source, sink, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = sink.Close() }()
	w := &workerProcess{command: exec.Command(self, WorkerCommand), messages: make(chan message, messageBacklog)}
	var stderr strings.Builder
	w.command.Stderr, w.command.ExtraFiles, w.command.WaitDelay = &stderr, []*os.File{sink}, patience
	// Its files lie inside ours, so they go even if it is killed. Ctrl-C at the terminal is for the parent alone.
	w.command.Env, w.command.SysProcAttr = append(os.Environ(), "TMPDIR="+tmp), &syscall.SysProcAttr{Setpgid: true}
	w.stdin, err = w.command.StdinPipe()
	if err == nil {
		err = w.command.Start()
	}
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	go func() {
		defer close(w.messages)
		for decoder := json.NewDecoder(source); ; {
			var m message
			if decoder.Decode(&m) != nil {
				break
			}
			w.messages <- m
		}
		_, _ = source.Close(), w.stdin.Close()
		_ = w.command.Wait()
		w.exit = strings.TrimSpace(fmt.Sprintf("%s\n%.4000s", w.command.ProcessState, stderr.String()))
	}()
	return w, nil
}

// send sends an order with cases. If the worker has died, the end of its messages will say so.
func (w *workerProcess) send(o order, cases []*stage.Case) (err error) {
	subjects := w.subjects
	for _, c := range cases {
		if !slices.Contains(subjects, c.Subject) {
			subjects, o.NewSubjects = append(subjects, c.Subject), append(o.NewSubjects, c.Subject)
		}
		ordered := orderedCase{ID: c.ID(), Subject: slices.Index(subjects, c.Subject), Evidence: c.Evidence}
		if c.Definition != nil {
			ordered.Definition, err = c.Definition()
			if err != nil {
				return fmt.Errorf("preparing %s: %w", c.ID(), err)
			}
		}
		o.Cases = append(o.Cases, ordered)
	}
	w.subjects = subjects
	_ = json.NewEncoder(w.stdin).Encode(o)
	return nil
}

// killAfter kills the worker unless the timer is stopped in time.
func (w *workerProcess) killAfter(limit time.Duration) *time.Timer {
	return time.AfterFunc(limit, func() { _ = w.command.Process.Kill() })
}
