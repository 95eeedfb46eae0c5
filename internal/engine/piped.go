package engine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/plane/binaries"
)

// IsPiped reports whether a path is standard input, a pipe or a descriptor of this process, which no later command could read again.
func IsPiped(path string) bool {
	info, err := os.Stat(path)
	descriptor := strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/dev/fd/") || path == "/dev/stdin"
	return path == install.Stdin || err == nil && !info.IsDir() && (descriptor || !info.Mode().IsRegular())
}

// ReadInput returns the content of a file, of a pipe or of standard input.
func ReadInput(path string) ([]byte, error) {
	if path == install.Stdin {
		return install.ReadStdin()
	}
	return yamlfile.Read(path, manifest.MaxSize)
}

// SavePiped replaces each piped path in the lists by that of a copy, so that the commands that a report gives can be run as they are.
// The copy may have Secrets, so it goes into the cache, where only its owner can read it, and not beside the report.
func SavePiped(lists ...[]string) error {
	for _, paths := range lists {
		for i, path := range paths {
			if !IsPiped(path) {
				continue
			}
			data, err := ReadInput(path)
			if err != nil {
				return err
			}
			paths[i], err = saveInCache(data)
			if err != nil {
				return fmt.Errorf("saving what was piped to %s: %w", path, err)
			}
		}
	}
	return nil
}

func saveInCache(data []byte) (string, error) {
	cache, err := binaries.CacheDir()
	if err != nil {
		return "", err
	}
	dir, digest := filepath.Join(cache, "piped"), sha256.Sum256(data)
	if err := errors.Join(os.MkdirAll(cache, 0o755), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	// It arrives by rename, since another shard may be reading the same content.
	file, err := os.CreateTemp(dir, "partial-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	path := filepath.Join(dir, fmt.Sprintf("%x.yaml", digest[:12]))
	return path, os.Rename(file.Name(), path)
}
