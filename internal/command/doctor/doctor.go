// Package doctor says what a run would use on this machine, and what would stop it.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/isolate"
	"github.com/telltale/telltale/internal/process/ports"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/subject"
)

// Examine writes a line for each thing that a run needs, and reports whether all of them are available.
func Examine(ctx context.Context, source binaries.Source, w io.Writer) bool {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	healthy := true
	line := func(what string, check func() (string, error)) {
		state := "ok"
		finding, err := check()
		if err != nil {
			state, finding, healthy = "PROBLEM", err.Error(), false
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", state, what, finding)
	}
	line("temporary folder", temporary)
	line("loopback", loopback)
	line("cache", cache)
	var mix binaries.Mix
	for _, program := range []struct {
		name    string
		version *string
	}{{binaries.Etcd, &mix.Etcd}, {binaries.APIServer, &mix.APIServer}, {binaries.ControllerManager, &mix.ControllerManager}} {
		line(program.name, func() (string, error) {
			finding, err := stock(ctx, source, program.name)
			*program.version = binaries.VersionOf(ctx, finding)
			return strings.TrimSpace(finding + " " + *program.version), err
		})
	}
	line("versions", func() (string, error) {
		if mix.APIServer != "" && !source.Accepts(mix.APIServer) {
			return "", fmt.Errorf("kube-apiserver is %s, and %s was asked for", mix.APIServer, source.Version)
		}
		return "none is known not to work with another", mix.Check()
	})
	line("reference apiserver", func() (string, error) {
		how, err := origin(ctx, source, binaries.ReferenceFile(), false)
		if _, noGo := binaries.Go(); err != nil && noGo != nil && source.Carried(ctx) != "" { // a release's archive is for those without Go
			return fmt.Sprintf("none (%v); only the reference of the suite watch-cache needs one", err), nil
		}
		return how, err
	})
	line("private namespaces", namespaces)
	line("container engine", engines)
	return table.Flush() == nil && healthy
}

func temporary() (string, error) {
	dir, err := scratch.New()
	if err != nil {
		return "", err
	}
	return os.TempDir(), dir.Remove()
}

func loopback() (string, error) {
	_, release, err := ports.Reserve(1)
	if err == nil {
		release()
	}
	return "127.0.0.1 takes listeners", err
}

func cache() (string, error) {
	dir, err := binaries.CacheDir()
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return "", err
	}
	probe, err := os.MkdirTemp(dir, "probe-")
	if err != nil {
		return "", err
	}
	return dir, os.Remove(probe)
}

// stock returns the path of a stock program, or says where it will come from.
func stock(ctx context.Context, source binaries.Source, name string) (string, error) {
	optional := name == binaries.ControllerManager
	if dir := source.AssetsDir(); dir != "" && (!optional || !errors.Is(binaries.Executable(filepath.Join(dir, name)), fs.ErrNotExist)) {
		return source.Stock(ctx, name)
	}
	source, err := source.WithFallback().WithAssetsVersion(ctx)
	if err == nil && optional {
		if path := source.Carried(ctx); path != "" {
			return path, nil
		}
	}
	if err == nil {
		var how string
		how, err = origin(ctx, source, name, source.Downloads(name))
		if err == nil || !optional {
			return how, err
		}
	}
	return fmt.Sprintf("none (%v); only controllerManager needs one", err), nil
}

// origin says where a program would come from: the cache, a download or a build.
func origin(ctx context.Context, source binaries.Source, file string, download bool) (string, error) {
	path, err := source.Cached(file)
	if !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	goPath, err := binaries.Go()
	var version []byte
	if err == nil {
		version, err = exec.CommandContext(ctx, goPath, "env", "GOVERSION").Output()
	}
	build := fmt.Sprintf("built once from Kubernetes %s with %s", source.Release(), strings.TrimSpace(string(version)))
	switch {
	case download && err != nil:
		return "will be downloaded; without Go it cannot be built if that fails", nil
	case download:
		return "will be downloaded, or else " + build, nil
	}
	return "will be " + build, err
}

func namespaces() (string, error) {
	if err := subject.CanIsolate(); err != nil {
		return fmt.Sprintf("none (%v); only a subject with install or inCluster needs them, for in-cluster configuration, mounts and ports. %s", err, isolate.Advice), nil
	}
	return "allowed", nil
}

func engines() (string, error) {
	var found []string
	for _, name := range []string{"docker", "podman"} {
		if _, err := exec.LookPath(name); err == nil {
			found = append(found, name)
		}
	}
	if len(found) == 0 {
		return "none; only --plane kind needs one", nil
	}
	return strings.Join(found, " and ") + " on PATH, not tried; only --plane kind needs one", nil
}
