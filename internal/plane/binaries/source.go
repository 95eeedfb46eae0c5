// Package binaries finds, downloads or builds the programs of a control plane, and caches them.
package binaries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// The stock programs.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
)

// DefaultVersion is the Kubernetes version used when none is asked for.
const DefaultVersion = "1.37"

// patches holds the release that is built for each supported minor version.
var patches = map[string]string{"1.34": "1.34.3", "1.35": "1.35.4", "1.36": "1.36.3", "1.37": "1.37.2"}

var versionForm = regexp.MustCompile(`^v?(1\.\d+)(\.\d+)?$`)

// Minors lists the supported minor versions.
func Minors() []string { return slices.Sorted(maps.Keys(patches)) }

// Source says where binaries come from. The zero value works.
type Source struct {
	// Assets is a folder of stock binaries. The default is $KUBEBUILDER_ASSETS.
	Assets string
	// Version is a minor version such as 1.36, or a release such as 1.36.3.
	Version string
	// OS and Arch are the platform that the binaries are for. The default is this one.
	OS, Arch string
	// Offline skips the download, as $TELLTALE_OFFLINE does.
	Offline bool
	// Progress, if set, is told which route is taken and how it goes.
	Progress func(text string) `json:"-"`

	// workOnly limits Progress to downloads and builds.
	workOnly bool
}

// ShowOn writes progress to w or, if that is nil, writes only that of downloads and builds to fallback.
func (s *Source) ShowOn(w, fallback io.Writer) {
	s.workOnly = w == nil
	if s.workOnly {
		w = fallback
	}
	s.Progress = func(text string) { _, _ = fmt.Fprintln(w, "telltale:", text) }
}

// Check refuses a version that is malformed or not supported.
func (s Source) Check() error {
	if match := versionForm.FindStringSubmatch(s.version()); match == nil || patches[match[1]] == "" {
		return fmt.Errorf("unsupported Kubernetes version %q: use one of %s, or a release of one such as %s",
			s.Version, strings.Join(Minors(), ", "), patches[DefaultVersion])
	}
	return nil
}

func (s Source) version() string {
	if s.Version == "" {
		return DefaultVersion
	}
	return strings.TrimPrefix(s.Version, "v")
}

// Release is the exact version that a build gives, such as v1.37.2.
func (s Source) Release() string {
	if patch, ok := patches[s.version()]; ok {
		return "v" + patch
	}
	return "v" + s.version()
}

// Accepts reports whether a server's version is the one that was asked for, if any was.
func (s Source) Accepts(gitVersion string) bool {
	rest, ok := strings.CutPrefix(gitVersion, "v"+s.version())
	return s.Version == "" || ok && (rest == "" || rest[0] < '0' || rest[0] > '9')
}

func (s Source) os() string {
	if s.OS == "" {
		return runtime.GOOS
	}
	return s.OS
}

func (s Source) arch() string { return cmp.Or(s.Arch, runtime.GOARCH) }

// AssetsDir is the folder of stock binaries that was given, if any.
func (s Source) AssetsDir() string {
	if s.Assets != "" {
		return s.Assets
	}
	return os.Getenv("KUBEBUILDER_ASSETS")
}

// IsOffline reports whether the download is skipped.
func (s Source) IsOffline() bool {
	return s.Offline || !slices.Contains([]string{"", "0", "false"}, os.Getenv("TELLTALE_OFFLINE"))
}

func (s Source) say(format string, args ...any) {
	if s.Progress != nil {
		s.Progress(fmt.Sprintf(format, args...))
	}
}

func (s Source) found(name, where string) {
	if !s.workOnly {
		s.say("%s: from %s", name, where)
	}
}

// UserProgram checks a program that the user has given, if any, and returns its absolute path.
func UserProgram(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if err := Executable(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Stock returns the path of a stock program: from the assets folder, else the release's archive, else the cache, else a download,
// else a build.
func (s Source) Stock(ctx context.Context, name string) (string, error) {
	if dir := s.AssetsDir(); dir != "" {
		path, err := filepath.Abs(filepath.Join(dir, name))
		if err == nil {
			err = Executable(path)
		}
		if err == nil {
			s.found(name, dir)
			return path, nil
		}
		// envtest's asset folders have no controller manager, so only that may come from elsewhere.
		if name != ControllerManager || !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%s in the assets folder: %w", name, err)
		}
		s, err = s.WithAssetsVersion(ctx)
		if err != nil {
			return "", err
		}
	}
	s = s.WithFallback()
	if name == ControllerManager {
		if path := s.Carried(ctx); path != "" {
			s.found(name, filepath.Dir(path))
			return path, nil
		}
	}
	fallback := ""
	path, err := s.cached(ctx, name, name, func(c cache) error {
		var downloadErr error
		if s.Downloads(name) {
			downloadErr = s.download(ctx, c, name)
			if downloadErr == nil || ctx.Err() != nil {
				return downloadErr
			}
			if absent, _ := errors.AsType[notOfferedError](downloadErr); absent.newest != "" && s.Version == "" {
				s.say("%s: %v, so %s is used; --kubernetes %s builds it", name, absent, absent.newest, DefaultVersion)
				fallback = absent.newest
				return os.WriteFile(c.path(fallbackFile), []byte(fallback), 0o644)
			}
			downloadErr = fmt.Errorf("the download failed: %w", downloadErr)
			s.say("%s: %v; building it instead", name, downloadErr)
		}
		if err := s.build(ctx, c, target{label: name, file: name, pkg: stockPackages[name]}); err != nil {
			return errors.Join(downloadErr, err)
		}
		return nil
	})
	if err == nil && fallback != "" {
		s.Version = fallback
		return s.Stock(ctx, name)
	}
	return path, err
}

// Downloads reports whether a program that the cache lacks is looked for in envtest's archive, which has no controller manager.
func (s Source) Downloads(name string) bool { return !s.IsOffline() && name != ControllerManager }

// WithAssetsVersion sets an empty Version to that of the apiserver in the assets folder, so that a controller manager from
// elsewhere matches it.
func (s Source) WithAssetsVersion(ctx context.Context) (Source, error) {
	if s.Version != "" || s.AssetsDir() == "" {
		return s, nil
	}
	theirs := VersionOf(ctx, filepath.Join(s.AssetsDir(), APIServer))
	if match := versionForm.FindStringSubmatch(theirs); match != nil {
		s.Version = match[1]
		if s.Check() != nil {
			return s, fmt.Errorf("the assets folder has kube-apiserver %s and no %s, and none is built for that version: put one there", theirs, ControllerManager)
		}
	}
	return s, nil
}

// Executable says why path cannot be run, if it cannot.
func Executable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder, not a program", path)
	case info.Mode()&0o111 == 0:
		return fmt.Errorf("%s is not executable (mode %s)", path, info.Mode())
	}
	return nil
}
