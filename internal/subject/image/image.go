// Package image gets a container image from a registry, an OCI layout or a docker save file, and unpacks it into the cache.
package image

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/scratch"
)

// platform is that of the images which can run here.
var platform = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// Fetch returns an image from the cache, and puts it there first if need be. source says whether a registry on another machine may
// be asked, and where progress goes.
func Fetch(ctx context.Context, ref subjectfile.ImageRef, source binaries.Source) (*subjectfile.Image, error) {
	image, err := fetch(ctx, ref, source)
	if err != nil {
		return nil, fmt.Errorf("the image %s: %w", ref, err)
	}
	return image, nil
}

func fetch(ctx context.Context, ref subjectfile.ImageRef, source binaries.Source) (*subjectfile.Image, error) {
	if runtime.GOOS != platform.OS {
		return nil, errors.New("images run only on Linux: run telltale in a Linux container or virtual machine, or build the operator for this machine and give it with --binary")
	}
	dir, err := binaries.CacheDir()
	if err != nil {
		return nil, err
	}
	c := cache{dir: filepath.Join(dir, "images-"+platform.Architecture), progress: source.Progress}
	_, digest, pinned := strings.Cut(ref.Reference, "@")
	if pinned {
		if image, err := c.load(digest); err == nil {
			return image, nil
		}
	}
	found, err := open(ctx, ref, source.IsOffline())
	if err != nil {
		return nil, err
	}
	image, err := c.add(ctx, ref, found)
	if err == nil && pinned { // the link only saves asking the registry, and another sweep may have just made it
		_ = os.Symlink(filepath.Base(c.path(image.ID)), c.path(digest))
	}
	return image, err
}

// cache has a folder for each image, named after its ID. A folder is complete, because it arrives by rename. The digest by which an
// image has been asked for is a link to its folder.
type cache struct {
	dir      string
	progress func(text string)
}

// What an image's folder holds.
const (
	configFile = "config.json"
	rootFolder = "root"
)

func (c cache) path(digest string) string {
	return filepath.Join(c.dir, strings.NewReplacer(":", "-", "/", "-").Replace(digest))
}

func (c cache) say(text string) {
	if c.progress != nil {
		c.progress(text)
	}
}

func idOf(rawConfig []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(rawConfig)) }

// load returns an image that is in the cache.
func (c cache) load(digest string) (*subjectfile.Image, error) {
	raw, err := os.ReadFile(filepath.Join(c.path(digest), configFile))
	if err != nil {
		return nil, err
	}
	var file v1.ConfigFile
	if err := json.Unmarshal(raw, &file); err != nil {
		return nil, err
	}
	id, config := idOf(raw), file.Config
	return &subjectfile.Image{
		ID: id, Root: filepath.Join(c.path(id), rootFolder),
		Entrypoint: config.Entrypoint, Cmd: config.Cmd, Env: config.Env, WorkingDir: config.WorkingDir, User: config.User,
	}, nil
}

// add unpacks an image, unless the cache has it.
func (c cache) add(ctx context.Context, ref subjectfile.ImageRef, found v1.Image) (*subjectfile.Image, error) {
	raw, err := found.RawConfigFile()
	if err != nil {
		return nil, err
	}
	var config v1.ConfigFile
	if err := json.Unmarshal(raw, &config); err != nil {
		return nil, fmt.Errorf("reading its configuration: %w", err)
	}
	if !runsHere(config.Platform()) {
		return nil, wrongPlatform(config.Platform().String())
	}
	id := idOf(raw)
	if image, err := c.load(id); err == nil {
		return image, nil
	}
	unlock, err := c.lock(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("locking the cache: %w", err)
	}
	defer unlock()
	if image, err := c.load(id); err == nil {
		return image, nil
	}
	c.say(fmt.Sprintf("unpacking the image %s into the cache", ref))
	staging := c.path(id) + ".staging"
	defer func() { _ = scratch.RemoveAll(staging) }()
	root := filepath.Join(staging, rootFolder)
	// A run that was killed may have left either folder behind.
	err = errors.Join(scratch.RemoveAll(staging), scratch.RemoveAll(c.path(id)), os.MkdirAll(root, 0o755), os.WriteFile(filepath.Join(staging, configFile), raw, 0o600))
	if err == nil {
		err = unpack(ctx, root, found, config.RootFS.DiffIDs)
	}
	if err == nil {
		err = os.Rename(staging, c.path(id))
	}
	if err != nil {
		return nil, err
	}
	return c.load(id)
}

func (c cache) lock(ctx context.Context, id string) (unlock func(), err error) {
	// An image may have come from a private registry, so other users cannot read the cache.
	if err := errors.Join(os.MkdirAll(filepath.Dir(c.dir), 0o755), os.MkdirAll(c.dir, 0o700)); err != nil {
		return nil, err
	}
	lock := flock.New(c.path(id) + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		c.say("waiting for another telltale, which is unpacking the same image")
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	return func() { _ = lock.Close() }, err
}

// runsHere reports whether an image is for this machine. One that names no platform is taken to be.
func runsHere(p *v1.Platform) bool { return p == nil || p.Satisfies(platform) }

func wrongPlatform(theirs string) error {
	return fmt.Errorf("it is for %s, and this machine is %[2]s: build it with --platform %[2]s, or run telltale on a machine of its kind", theirs, platform)
}
