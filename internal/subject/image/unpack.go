package image

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/telltale/telltale/internal/process/isolate"
)

// The limits of an image, for all of its layers together. docs/images.md states them.
const (
	maxBytes   = 8 << 30
	maxEntries = 500_000
)

// The names with which a layer removes one file of the layers below it, or all in a folder.
const (
	whiteoutPrefix = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
)

// unpacker applies layers to a folder. All files belong to the user, and none is a device or has a setuid bit.
type unpacker struct {
	root *os.Root
	// bytesLeft and entriesLeft are what the limits still allow.
	bytesLeft, entriesLeft int64
	// written has the paths that the present layer has made, and the folders above them. Its whiteouts spare those.
	written map[string]bool
}

// unpack applies an image's layers to an empty folder, and checks each against its digest in diffIDs.
func unpack(ctx context.Context, dir string, image v1.Image, diffIDs []v1.Hash) error {
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	if len(layers) != len(diffIDs) {
		return fmt.Errorf("it has %d layers, and its configuration lists %d", len(layers), len(diffIDs))
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	u := &unpacker{root: root, bytesLeft: maxBytes, entriesLeft: maxEntries}
	for i, layer := range layers {
		content, err := layer.Uncompressed()
		if err == nil {
			err = u.applyLayer(ctx, content, diffIDs[i])
			_ = content.Close()
		}
		if err != nil {
			return fmt.Errorf("layer %d of %d: %w", i+1, len(layers), err)
		}
	}
	return nil
}

func (u *unpacker) applyLayer(ctx context.Context, content io.Reader, want v1.Hash) error {
	digest := sha256.New()
	// The second term is room for the headers.
	content = io.TeeReader(io.LimitReader(content, u.bytesLeft+u.entriesLeft*2048), digest)
	u.written = map[string]bool{}
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		u.bytesLeft -= max(header.Size, 0)
		u.entriesLeft--
		if u.bytesLeft < 0 || u.entriesLeft < 0 {
			return fmt.Errorf("an image may unpack to at most %d GiB and %d files, and this one has more", maxBytes>>30, maxEntries)
		}
		if err := u.applyEntry(header, archive); err != nil {
			return fmt.Errorf("%q: %w", header.Name, err)
		}
	}
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	if fmt.Sprintf("%x", digest.Sum(nil)) != want.Hex {
		return fmt.Errorf("it is damaged: its content does not have the digest %s", want)
	}
	return nil
}

// locate returns where a layer's path lies in the root. It follows the links among its folders as the image's own programs would.
func (u *unpacker) locate(name string) (string, error) {
	name = path.Clean(strings.TrimLeft(name, "/"))
	if !filepath.IsLocal(name) {
		return "", errors.New("the path leads out of the image")
	}
	dir, err := isolate.ResolveIn(u.root.Name(), path.Dir(name))
	return path.Join(".", dir, path.Base(name)), err
}

func (u *unpacker) applyEntry(header *tar.Header, content io.Reader) error {
	name, err := u.locate(header.Name)
	if err != nil || name == "." || header.Typeflag == tar.TypeXGlobalHeader {
		return err
	}
	dir := path.Dir(name)
	if err := u.root.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for above := name; above != "."; above = path.Dir(above) {
		u.written[above] = true
	}
	switch removed, whiteout := strings.CutPrefix(path.Base(name), whiteoutPrefix); {
	case path.Base(name) == opaqueWhiteout:
		return u.removeLowerIn(dir)
	case whiteout && (removed == "" || removed == "." || removed == ".."):
		return errors.New("the whiteout names no file")
	case whiteout:
		return u.removeLower(path.Join(dir, removed))
	}
	// Only a folder merges with what is there. Anything else is replaced and not written to, since it may be a link.
	if old, err := u.root.Lstat(name); err == nil && (!old.IsDir() || header.Typeflag != tar.TypeDir) {
		if err := u.root.RemoveAll(name); err != nil {
			return err
		}
	}
	return u.create(name, header, content)
}

func (u *unpacker) create(name string, header *tar.Header, content io.Reader) error {
	mode := header.FileInfo().Mode() & (fs.ModePerm | fs.ModeSticky)
	switch header.Typeflag {
	case tar.TypeDir: // the user must be able to fill it, and to remove it
		return errors.Join(u.root.MkdirAll(name, 0o700), u.root.Chmod(name, mode|0o700))
	case tar.TypeSymlink:
		return u.root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		target, err := u.locate(header.Linkname)
		if err != nil {
			return err
		}
		return u.root.Link(target, name)
	case tar.TypeReg, tar.TypeGNUSparse:
		file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		// Python compiles a module again if its time has changed.
		return errors.Join(err, file.Chmod(mode|0o400), file.Close(), u.root.Chtimes(name, header.ModTime, header.ModTime))
	}
	return nil // a device or a pipe
}

// removeLower removes what the layers below have at a path.
func (u *unpacker) removeLower(name string) error {
	if !u.written[name] {
		return u.root.RemoveAll(name)
	}
	if info, err := u.root.Lstat(name); err == nil && info.IsDir() {
		return u.removeLowerIn(name)
	}
	return nil
}

func (u *unpacker) removeLowerIn(dir string) error {
	entries, err := fs.ReadDir(u.root.FS(), dir)
	for _, entry := range entries {
		err = errors.Join(err, u.removeLower(path.Join(dir, entry.Name())))
	}
	return err
}
