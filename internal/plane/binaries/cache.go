package binaries

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/telltale/telltale/internal/process/scratch"
)

// cache is the folder of one version and platform. A file in it is complete, because it arrives by rename, and has a
// checksum beside it, which finds later damage.
type cache string

// CacheDir is the root of the cache: $TELLTALE_CACHE, or a folder in the user's cache directory.
func CacheDir() (string, error) {
	if dir := os.Getenv("TELLTALE_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding the cache (set TELLTALE_CACHE): %w", err)
	}
	return filepath.Join(dir, "telltale"), nil
}

func (s Source) cache() (cache, error) {
	if err := s.Check(); err != nil {
		return "", err
	}
	root, err := CacheDir()
	return cache(filepath.Join(root, s.version()+"-"+s.os()+"-"+s.arch())), err
}

func (c cache) path(file string) string { return filepath.Join(string(c), file) }

// staging is where files are made. Whoever holds the lock owns it.
func (c cache) staging() string { return c.path("staging") }

// Cached returns the path of an undamaged program in the cache, or an error that wraps fs.ErrNotExist if there is none.
func (s Source) Cached(file string) (string, error) {
	c, err := s.cache()
	if err != nil {
		return "", err
	}
	return c.path(file), c.verify(file)
}

// cached returns a file from the cache, calling produce under the lock to publish it first if need be.
func (s Source) cached(ctx context.Context, label, file string, produce func(cache) error) (string, error) {
	c, err := s.cache()
	if err != nil {
		return "", err
	}
	if c.verify(file) == nil {
		s.found(label, "the cache")
		return c.path(file), nil
	}
	unlock, err := s.lock(ctx, c)
	if err != nil {
		return "", err
	}
	defer unlock()
	switch err := c.verify(file); {
	case err == nil:
		s.found(label, "the cache")
		return c.path(file), nil
	case !errors.Is(err, fs.ErrNotExist):
		if removeErr := os.RemoveAll(c.path(file)); removeErr != nil {
			return "", errors.Join(err, removeErr)
		}
		return "", fmt.Errorf("%w; it has been removed, and the next run will replace it", err)
	}
	if err := errors.Join(scratch.RemoveAll(c.staging()), os.Mkdir(c.staging(), 0o700)); err != nil {
		return "", fmt.Errorf("preparing the cache: %w", err)
	}
	defer func() { _ = scratch.RemoveAll(c.staging()) }()
	if err := produce(c); err != nil {
		return "", fmt.Errorf("getting %s: %w", label, err)
	}
	return c.path(file), nil
}

func (s Source) lock(ctx context.Context, c cache) (unlock func(), err error) {
	if err := os.MkdirAll(string(c), 0o755); err != nil {
		return nil, fmt.Errorf("making the cache: %w", err)
	}
	lock := flock.New(c.path("lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		s.say("waiting for another telltale, which is filling %s", c)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking the cache: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}

// publish moves a file from the staging folder into the cache.
func (c cache) publish(file string) error {
	staged := filepath.Join(c.staging(), file)
	sum, err := checksum(staged)
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.path(file+".sum"), []byte(sum), 0o644); err != nil {
		return err
	}
	return os.Rename(staged, c.path(file))
}

func (c cache) verify(file string) error {
	path := c.path(file)
	if err := Executable(path); errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err != nil {
		return fmt.Errorf("the cache is damaged: %w", err)
	}
	want, _ := os.ReadFile(path + ".sum")
	if got, _ := checksum(path); got == "" || got != string(want) {
		return fmt.Errorf("the cache is damaged: %s does not match its checksum", path)
	}
	return nil
}

// checksum guards against accidents, not tampering, and is taken at every start: so it is the quick CRC-32C.
func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(hash, file)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("crc32c %08x size %d\n", hash.Sum32(), size), nil
}
