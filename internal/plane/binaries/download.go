package binaries

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/tools/setup-envtest/remote"
	"sigs.k8s.io/controller-runtime/tools/setup-envtest/versions"
)

const (
	// maxDownload bounds an archive and each file in it. The real ones are under 200 MiB.
	maxDownload = 1 << 30
	reportEvery = 10 * time.Second
)

var (
	// stallLimit is how long a download may receive nothing.
	stallLimit = 5 * time.Second
	// downloadBackoff retries a download, because that costs seconds and the fallback, a build, costs minutes.
	downloadBackoff = wait.Backoff{Steps: 3, Duration: time.Second, Factor: 3}
)

// download fetches envtest's archive of the version, and publishes the stock programs that the cache lacks.
func (s Source) download(ctx context.Context, c cache, name string) error {
	file := filepath.Join(c.staging(), "archive.tar.gz")
	var failure error
	err := wait.ExponentialBackoffWithContext(ctx, downloadBackoff, func(ctx context.Context) (bool, error) {
		if failure != nil {
			s.say("%s: the download failed: %v; trying again", name, failure)
		}
		failure = s.fetch(ctx, name, file)
		return failure == nil || errors.As(failure, &notOfferedError{}), nil
	})
	if err := cmp.Or(failure, err); err != nil {
		return err
	}
	archive, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	files, err := unpack(archive, c.staging())
	if err != nil {
		return fmt.Errorf("unpacking the archive: %w", err)
	}
	for _, file := range files {
		if c.verify(file) != nil {
			if err := c.publish(file); err != nil {
				return err
			}
		}
	}
	if !slices.Contains(files, name) {
		return fmt.Errorf("envtest's archive has no %s", name)
	}
	return nil
}

func (s Source) fetch(ctx context.Context, name, file string) (err error) {
	to, err := os.Create(file)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("it stalled: nothing arrived for %s", stallLimit)) })
	defer stall.Stop()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()

	client := remote.HTTPClient{Log: logr.Discard(), IndexURL: os.Getenv("TELLTALE_INDEX_URL")}
	s.say("%s: looking for a download of Kubernetes %s", name, s.version())
	releases, err := client.ListVersions(ctx)
	if err != nil {
		return err
	}
	wanted, absent := Source{Version: s.version()}, notOfferedError{version: s.version(), platform: s.os() + "/" + s.arch()}
	for _, release := range releases { // newest first
		for _, item := range release.Platforms {
			if item.Platform != (versions.Platform{OS: s.os(), Arch: s.arch()}) {
				continue
			}
			if minor := fmt.Sprintf("%d.%d", release.Version.Major, release.Version.Minor); patches[minor] != "" {
				absent.newest = cmp.Or(absent.newest, minor)
			}
			if !wanted.Accepts("v" + release.Version.String()) {
				continue
			}
			s.say("%s: downloading envtest's archive of Kubernetes %s", name, release.Version)
			stall.Reset(stallLimit)
			size, reported := 0, time.Now()
			return client.GetVersion(ctx, release.Version, item, writerFunc(func(data []byte) (int, error) {
				stall.Reset(stallLimit)
				size += len(data)
				if size > maxDownload {
					return 0, fmt.Errorf("the archive is larger than %d MiB", maxDownload>>20)
				}
				if time.Since(reported) > reportEvery {
					reported = time.Now()
					s.say("%s: %d MiB downloaded", name, size>>20)
				}
				return to.Write(data)
			}))
		}
	}
	return absent
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(data []byte) (int, error) { return w(data) }

// unpack writes the archive's stock programs into dir, and names them.
func unpack(archive io.Reader, dir string) (files []string, err error) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return nil, err
	}
	for members := tar.NewReader(unzipped); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		name := path.Base(header.Name)
		if header.Typeflag != tar.TypeReg || stockPackages[name] == "" {
			continue
		}
		if header.Size > maxDownload {
			return nil, fmt.Errorf("%s is larger than %d MiB", name, maxDownload>>20)
		}
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
		if err != nil {
			return nil, err
		}
		_, err = io.Copy(file, members)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		files = append(files, name)
	}
}
