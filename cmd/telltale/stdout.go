package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// reporting is the RunE of a command whose product is its reports. The command goes on, with the same exit status, if standard output
// is closed, is not read, or is on a full disk.
func reporting(run func(ctx context.Context, args []string, stdout io.Writer) (int, error)) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // unlike Ignore, this is not passed on to subjects
		stdout := command.OutOrStdout()
		if file, ok := stdout.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			return exitWith(run(command.Context(), args, file))
		}
		queue := &backlog{to: stdout}
		defer queue.writer.Wait()
		return exitWith(run(command.Context(), args, queue))
	}
}

// backlog is a writer that queues its data for a goroutine to write, so it never blocks and never fails.
type backlog struct {
	to     io.Writer
	writer sync.WaitGroup

	mu      sync.Mutex
	waiting []byte
	writing bool
}

func (b *backlog) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = append(b.waiting, data...)
	if !b.writing {
		b.writing = true
		b.writer.Go(func() {
			for next := b.take(); len(next) > 0; next = b.take() {
				_, _ = b.to.Write(next)
			}
		})
	}
	return len(data), nil
}

func (b *backlog) take() (data []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	data, b.waiting, b.writing = b.waiting, nil, len(b.waiting) > 0
	return data
}
