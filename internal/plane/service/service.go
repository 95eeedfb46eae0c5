// Package service runs one of a workload's services: a real program, behind a proxy that records its calls and can fail them.
package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/internal/input/subjectfile"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/process/environment"
	"github.com/telltale/telltale/internal/process/ports"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/timing"
)

// Program is a service's process.
type Program struct {
	// URL is where it listens.
	URL          *url.URL
	process      *supervise.Process
	releasePorts func()
	// filled is the service with the values of its variables, and dir the folder that it was given.
	filled workload.Service
	values map[string]string
	dir    string
}

// Start starts a service in a new folder under parent, waits until it answers, and runs its setup. api is how it reaches
// the apiserver, and is needed only if it uses a variable for that. answers is called before the setup.
func Start(ctx context.Context, template workload.Service, parent string, api *rest.Config, answers func(*supervise.Process)) (*Program, error) {
	dir, err := os.MkdirTemp(parent, "service-")
	if err != nil {
		return nil, err
	}
	work := filepath.Join(dir, "work")
	if err := os.Mkdir(work, 0o700); err != nil {
		return nil, err
	}
	values := map[string]string{workload.WorkDir: work}
	if api != nil {
		ca, token := filepath.Join(dir, "ca.crt"), filepath.Join(dir, "token")
		values[workload.APIServerURL], values[workload.APIServerCAFile], values[workload.APIServerTokenFile] = strings.TrimSuffix(api.Host, "/"), ca, token
		if err := errors.Join(rest.LoadTLSFiles(api), os.WriteFile(ca, api.CAData, 0o600), os.WriteFile(token, []byte(api.BearerToken), 0o600)); err != nil {
			return nil, err
		}
	}
	names := slices.DeleteFunc(template.Uses(), func(name string) bool { return !subjectfile.IsPort(name) })
	chosen, release, err := ports.Reserve(len(names))
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		values[name] = strconv.Itoa(chosen[i])
	}
	s, _ := template.Fill(func(name string) string { return values[name] }) // Parse has checked it, and its URL
	p := &Program{releasePorts: release, filled: s, values: values, dir: dir}
	p.URL, _ = url.Parse(s.URL)
	p.process, err = run(s, s.Command, dir)
	if err != nil {
		release()
		return nil, err
	}
	err = p.await(ctx, s.OverTCP())
	if err == nil {
		answers(p.process)
		err = setUp(ctx, s, dir)
	}
	if err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

// run gives a program a home of its own, in which many leave a file.
func run(s workload.Service, args []string, dir string) (*supervise.Process, error) {
	program := args[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(s.Dir, program)
	}
	program, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	command := supervise.Command{Args: slices.Concat([]string{program}, args[1:]), Dir: s.Dir}
	command.Env, err = environment.ForUserProgram(filepath.Join(dir, "home"), dir, s.PassEnv)
	if err != nil {
		return nil, err
	}
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return supervise.Start(dir, command)
}

// directClient uses no proxy and follows no redirect, so it reaches nothing but the service.
func directClient() *http.Client {
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// await waits for a connection and, over HTTP, for an answer that is not that of a server which is still starting.
func (p *Program) await(ctx context.Context, overTCP bool) error {
	client := directClient()
	err := timing.Until(ctx, func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL.String(), nil)
		if err != nil || p.process.Ended() {
			return err
		}
		if overTCP {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.URL.Host)
			if err != nil {
				return err
			}
			return conn.Close()
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		_ = response.Body.Close()
		if response.StatusCode == http.StatusServiceUnavailable {
			return errors.New("it answers " + response.Status)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("waiting for it to answer: %w%s", err, p.process.Output.DescribeTail())
	}
	return p.Err()
}

func setUp(ctx context.Context, s workload.Service, dir string) error {
	for i, args := range s.Setup {
		if err := runToEnd(ctx, s, args, dir, fmt.Sprintf("command %d of its setup", i+1)); err != nil {
			return err
		}
	}
	return nil
}

// runToEnd runs a command that must succeed. what names it in errors.
func runToEnd(ctx context.Context, s workload.Service, args []string, dir, what string) error {
	process, err := run(s, args, dir)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	select {
	case <-process.Done():
	case <-ctx.Done():
		process.Kill()
		return fmt.Errorf("%s: %w%s", what, context.Cause(ctx), process.Output.DescribeTail())
	}
	if exit := process.Exit(); exit.Code != 0 || exit.Signal != 0 || exit.StartError != "" {
		return fmt.Errorf("%s %s", what, process.ExitSummary())
	}
	return nil
}

// Err says so if the program has ended.
func (p *Program) Err() error {
	if p.process.Ended() {
		return errors.New("it " + p.process.ExitSummary())
	}
	return nil
}

// Stop kills the program, whose state is of no further use.
func (p *Program) Stop() {
	p.process.Kill()
	p.releasePorts()
}
