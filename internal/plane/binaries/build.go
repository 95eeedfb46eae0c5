package binaries

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/process/supervise"
)

const (
	kubernetesModule = "k8s.io/kubernetes"
	// buildModule is named so that the reference apiserver's imports mean the same there as in a checkout.
	buildModule    = "github.com/telltale/telltale/fixtures/reference"
	referenceLabel = "reference apiserver"
)

// stockPackages are all built in one module, so etcd is the release that the Kubernetes version itself depends on.
var stockPackages = map[string]string{
	Etcd:              "go.etcd.io/etcd/server/v3",
	APIServer:         kubernetesModule + "/cmd/kube-apiserver",
	ControllerManager: kubernetesModule + "/cmd/kube-controller-manager",
}

type target struct{ label, file, pkg string }

// ReferenceFile is the reference apiserver's name in the cache, which changes with its source.
func ReferenceFile() string {
	hash := sha256.New()
	for _, file := range fixtures.APIServerSource() {
		_, _ = fmt.Fprintf(hash, "%s\x00%s\x00", file.Name, file.Data)
	}
	return fmt.Sprintf("reference-apiserver-%x", hash.Sum(nil)[:6])
}

// Reference returns the path of the reference apiserver, from the cache or else built.
func (s Source) Reference(ctx context.Context) (string, error) {
	file := ReferenceFile()
	return s.cached(ctx, referenceLabel, file, func(c cache) error {
		return s.build(ctx, c, target{label: referenceLabel, file: file, pkg: "./apiserver/cmd"})
	})
}

// Module lays out the module in which Kubernetes and the reference apiserver are built, and returns its folder.
func (s Source) Module(ctx context.Context) (string, error) {
	c, err := s.cache()
	if err != nil {
		return "", err
	}
	unlock, err := s.lock(ctx, c)
	if err != nil {
		return "", err
	}
	defer unlock()
	defer func() { _ = os.RemoveAll(c.staging()) }()
	if err := os.MkdirAll(c.staging(), 0o700); err != nil {
		return "", err
	}
	return c.path("module"), s.layOut(ctx, c, referenceLabel)
}

func (s Source) build(ctx context.Context, c cache, t target) error {
	started := time.Now()
	s.say("%s: building from the modules of Kubernetes %s (once; minutes on a cold Go cache)", t.label, s.Release())
	if err := s.layOut(ctx, c, t.label); err != nil {
		return err
	}
	parts := strings.Split(strings.TrimPrefix(s.Release(), "v"), ".")
	ldflags := "-s -w"
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		ldflags += fmt.Sprintf(" -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s", pkg, s.Release(), parts[0], parts[1])
	}
	_, err := s.goCommand(ctx, c, t.label, "build", "-v", "-mod=mod", "-buildvcs=false", "-ldflags="+ldflags,
		"-o", filepath.Join(c.staging(), t.file), t.pkg)
	if err != nil {
		return err
	}
	s.say("%s: built in %s", t.label, time.Since(started).Round(time.Second))
	return c.publish(t.file)
}

// layOut writes the module afresh, so that nothing of an interrupted or older build can matter.
func (s Source) layOut(ctx context.Context, c cache, label string) error {
	dir := c.path("module")
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for _, file := range fixtures.APIServerSource() {
		path := filepath.Join(dir, "apiserver", file.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, file.Data, 0o644)); err != nil {
			return err
		}
	}
	goMod := filepath.Join(dir, "go.mod")
	if err := os.WriteFile(goMod, []byte("module "+buildModule+"\n"), 0o644); err != nil {
		return err
	}
	output, err := s.goCommand(ctx, c, label, "list", "-m", "-mod=mod", "-f", "{{.GoMod}}", kubernetesModule+"@"+s.Release())
	if err != nil {
		return err
	}
	output = strings.TrimSpace(output)
	upstream, err := os.ReadFile(output[strings.LastIndexByte(output, '\n')+1:])
	if err != nil {
		return fmt.Errorf("reading the go.mod of Kubernetes: %w", err)
	}
	ours, err := moduleFile(upstream, s.Release())
	if err != nil {
		return fmt.Errorf("reading the go.mod of Kubernetes: %w", err)
	}
	return os.WriteFile(goMod, ours, 0o644)
}

// moduleFile derives our go.mod from that of Kubernetes, whose staging modules are published as v0.N.P.
func moduleFile(upstream []byte, release string) ([]byte, error) {
	parsed, err := modfile.Parse("go.mod", upstream, nil)
	if err != nil {
		return nil, err
	}
	if parsed.Go == nil {
		return nil, errors.New("it names no Go version")
	}
	text := fmt.Appendf(nil, "module %s\n\ngo %s\n\nrequire %s %s\n\n", buildModule, parsed.Go.Version, kubernetesModule, release)
	for _, debug := range parsed.Godebug {
		text = fmt.Appendf(text, "godebug %s=%s\n", debug.Key, debug.Value)
	}
	for _, replace := range parsed.Replace {
		if strings.HasPrefix(replace.New.Path, "./staging/") {
			text = fmt.Appendf(text, "replace %[1]s => %[1]s v0%[2]s\n", replace.Old.Path, strings.TrimPrefix(release, "v1"))
		}
	}
	return text, nil
}

// Go finds the go command.
func Go() (string, error) {
	path, err := exec.LookPath("go")
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("it has to be built once, which needs Go, and there is no go command on PATH: install Go from https://go.dev/dl")
	}
	return path, err
}

func (s Source) goCommand(ctx context.Context, c cache, label string, args ...string) (string, error) {
	goPath, err := Go()
	if err != nil {
		return "", err
	}
	process, err := supervise.Start(c.staging(), supervise.Command{
		Args: append([]string{goPath}, args...),
		Dir:  c.path("module"),
		// The compiler spends much of its time collecting garbage. The user's own GOGC comes later, and so wins.
		Env: append(append([]string{"GOGC=400"}, os.Environ()...), "CGO_ENABLED=0", "GOWORK=off", "GO111MODULE=on",
			"GOOS="+s.os(), "GOARCH="+s.arch(), "GOTMPDIR="+c.staging()),
	})
	if err != nil {
		return "", err
	}
	tick := time.NewTicker(reportEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			process.Kill()
			return "", fmt.Errorf("the build was interrupted: %w", context.Cause(ctx))
		case <-tick.C:
			output := process.Output.String()
			modules := strings.Count(output, "go: downloading")
			s.say("%s: %d modules downloaded, %d packages compiled", label, modules, strings.Count(output, "\n")-modules)
		case <-process.Done():
			if exit := process.Exit(); exit.Code != 0 || exit.Signal != 0 || exit.StartError != "" {
				return "", fmt.Errorf("go %s %s", args[0], process.ExitSummary())
			}
			return process.Output.String(), nil
		}
	}
}
