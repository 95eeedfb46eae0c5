package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// python is the interpreter that Debian's packages are installed for.
const python = "/usr/bin/python3"

// installation is a real service's folder and processes.
type installation struct {
	dir   string
	stops []func()
}

func (k *installation) stop() {
	for _, stop := range k.stops {
		stop()
	}
	_ = os.RemoveAll(k.dir)
}

func command(ctx context.Context, name string, args ...string) error {
	if output, err := exec.CommandContext(ctx, name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, output)
	}
	return nil
}

func (k *installation) serve(ctx context.Context, script string, args ...string) (url string, err error) {
	cmd := exec.CommandContext(ctx, python, append([]string{"-I", "-c", script}, args...)...)
	var output bytes.Buffer
	cmd.Stderr = &output
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return "", err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	stop := func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		stop()
		return "", fmt.Errorf("it did not start (%s):\n%s", cmd.ProcessState, &output)
	}
	k.stops = append(k.stops, stop)
	return strings.TrimSpace(line), nil
}
