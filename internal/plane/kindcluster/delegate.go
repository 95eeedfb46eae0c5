package kindcluster

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/telltale/telltale/internal/timing"
)

const (
	// stopGrace is how long the engine's clients get to finish or undo what they were doing.
	stopGrace = 10 * time.Second
	tailLines = 12
	tailWidth = 400
)

// step matches the line with which kind begins a step, up to its emoji.
var step = regexp.MustCompile(`^ • ([[:ascii:]]*[[:graph:]])`)

// runInHelper has a helper perform a task. Once ctx has ended, it returns only when nothing is left that could still
// start a container.
func (c *Cluster) runInHelper(ctx context.Context, t task) error {
	t.Engine, t.Cluster = c.Engine, c.Name
	self, err := os.Executable()
	if err != nil {
		return err
	}
	argument, err := json.Marshal(t)
	if err != nil {
		return err
	}
	helper := &exec.Cmd{Path: self, Args: []string{helperName, string(argument)}, Dir: c.dir,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}
	if _, err := helper.StdinPipe(); err != nil {
		return err
	}
	output, err := helper.StdoutPipe()
	if err != nil {
		return err
	}
	helper.Stderr = helper.Stdout
	if err := helper.Start(); err != nil {
		return err
	}
	group := -helper.Process.Pid
	stop := context.AfterFunc(ctx, func() { _ = syscall.Kill(group, syscall.SIGTERM) })
	lines := c.follow(output)
	stop()
	if helper.Wait() == nil {
		return nil
	}
	endGroup(group)
	c.transcript = append(c.transcript, lines...)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.New("kind failed" + outputTail(lines))
}

// follow reports kind's steps as they begin, and returns all of its output.
func (c *Cluster) follow(output io.Reader) (lines []string) {
	for reader := bufio.NewReader(output); ; {
		line, err := reader.ReadString('\n')
		if found := step.FindStringSubmatch(line); found != nil {
			c.say("kind: %s", found[1])
		}
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
		if err != nil {
			return lines
		}
	}
}

func endGroup(group int) {
	_ = syscall.Kill(group, syscall.SIGTERM)
	if gone, _ := timing.Wait(context.Background(), timing.Poll, stopGrace, func() bool { return syscall.Kill(group, 0) != nil }); !gone {
		_ = syscall.Kill(group, syscall.SIGKILL)
	}
}

// outputTail is the end of a program's output, worded to follow a sentence about the program.
func outputTail(lines []string) string {
	if len(lines) == 0 {
		return "; it wrote no output"
	}
	text := "; its output ends:"
	for _, line := range lines[max(0, len(lines)-tailLines):] {
		text += fmt.Sprintf("\n    %.*s", tailWidth, line)
	}
	return text
}
