package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"

	. "github.com/telltale/telltale/internal/dev/imagetest"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane/binaries"
)

// emptyCache gives a test a cache of its own, and none of the user's credentials. It returns the folder of the images.
func emptyCache(t *testing.T) string {
	if runtime.GOOS != "linux" {
		t.Skip("images are for Linux")
	}
	dir := t.TempDir()
	for _, name := range []string{"TELLTALE_CACHE", "HOME", "DOCKER_CONFIG", "REGISTRY_AUTH_FILE", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(name, dir)
	}
	return filepath.Join(dir, "images-"+runtime.GOARCH)
}

func get(t *testing.T, text string) (*subjectfile.Image, error) {
	return Fetch(t.Context(), subjectfile.ParseImageRef("", text), binaries.Source{Offline: true})
}

func mustGet(t *testing.T, text string) *subjectfile.Image {
	t.Helper()
	image, err := get(t, text)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return image
}

// filesOf returns the content of each file and the target of each link, by its path.
func filesOf(t *testing.T, root string) map[string]string {
	files := map[string]string{}
	NewWithT(t).Expect(fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(root, name)); err == nil {
			files[name] = "-> " + target
			return nil
		}
		content, err := os.ReadFile(filepath.Join(root, name))
		files[name] = string(content)
		return err
	})).To(Succeed())
	return files
}

func imageWith(t *testing.T, content string) v1.Image {
	return New(t, v1.Config{}, Layer(t, File("file", content)))
}

func hardLink(name, target string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeLink, Name: name, Linkname: target}}
}

func TestEveryFormGivesTheSameImage(t *testing.T) {
	g := NewWithT(t)
	gzipped, err := tarball.LayerFromOpener(Layer(t, File("bin/operator", "program")).Uncompressed)
	g.Expect(err).NotTo(HaveOccurred())
	config := v1.Config{Entrypoint: []string{"operator"}, Cmd: []string{"-v"}, Env: []string{"A=b"}, WorkingDir: "/work", User: "7"}
	built := New(t, config, gzipped)
	id, err := built.ConfigName()
	g.Expect(err).NotTo(HaveOccurred())
	saved, packed := Save(t, built), &bytes.Buffer{}
	content, err := os.ReadFile(saved)
	g.Expect(err).NotTo(HaveOccurred())
	packer := gzip.NewWriter(packed)
	g.Expect(packer.Write(content)).To(Equal(len(content)))
	g.Expect(packer.Close()).To(Succeed())
	g.Expect(os.WriteFile(saved+".gz", packed.Bytes(), 0o600)).To(Succeed())
	for _, text := range []string{
		Push(t, Registry(t, nil), "operator:v1", built), saved, saved + ".gz", Layout(t, map[string]v1.Image{"v1": built, "latest": built}),
		Layout(t, map[string]v1.Image{"v1": built, "v2": imageWith(t, "other")}) + ":v1",
	} {
		cache := emptyCache(t)
		image := mustGet(t, text)
		g.Expect(image).To(Equal(&subjectfile.Image{
			ID: id.String(), Root: filepath.Join(cache, "sha256-"+id.Hex, "root"),
			Entrypoint: config.Entrypoint, Cmd: config.Cmd, Env: config.Env, WorkingDir: "/work", User: "7",
		}), text)
		g.Expect(filesOf(t, image.Root)).To(Equal(map[string]string{"bin/operator": "program"}), text)
	}
}

func TestLayersApplyInOrder(t *testing.T) {
	emptyCache(t)
	g := NewWithT(t)
	setuid, unreadable := File("setuid", "s"), File("unreadable", "u")
	setuid.Mode, unreadable.Mode = 0o4755, 0
	image := mustGet(t, Save(t, New(t, v1.Config{},
		Layer(t, Folder("./", 0o755), Folder("locked", 0), File("locked/a", "a"), File("gone", "g"), File("tree/gone/deep", "d"),
			File("opaque/old", "o"), File("opaque/inner/old", "o"), File("original", "first"), hardLink("twin", "original"),
			Folder("usr/lib", 0o755), Symlink("lib", "/usr/lib"), File("was-folder/x", "x"), File("was-file", "f"), setuid, unreadable,
			Entry{Header: tar.Header{Typeflag: tar.TypeChar, Name: "dev/null", Devmajor: 1, Devminor: 3}}, Entry{Header: tar.Header{Typeflag: tar.TypeFifo, Name: "pipe"}}),
		Layer(t, File("locked/b", "b"), File(".wh.gone", ""), File("tree/.wh.gone", ""), File(".wh.never-there", ""),
			File("opaque/inner/new", "n"), File("opaque/.wh..wh..opq", ""), File("original", "second"), File("lib/through-link", "t"),
			File("was-folder", "now a file"), Folder("was-file", 0o755), File("/was-file/y", "y"), File("own", "kept"), File(".wh.own", "")),
	)))
	g.Expect(filesOf(t, image.Root)).To(Equal(map[string]string{
		"locked/a": "a", "locked/b": "b", "opaque/inner/new": "n", "original": "second", "twin": "first", "lib": "-> /usr/lib", "usr/lib/through-link": "t",
		"was-folder": "now a file", "was-file/y": "y", "own": "kept", "setuid": "s", "unreadable": "u",
	}))
	info, err := os.Stat(filepath.Join(image.Root, "setuid"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(info.Mode()).To(Equal(fs.FileMode(0o755)))
	g.Expect(info.ModTime()).To(BeTemporally("==", Written))
}

func TestLinksLeadNowhereOutsideTheRoot(t *testing.T) {
	emptyCache(t)
	g, outside := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(outside, "mine"), []byte("mine"), 0o600)).To(Succeed())
	links := Layer(t, Symlink("absolute", outside), Symlink("relative", strings.Repeat("../", 30)+outside), Symlink("last", outside+"/mine"))
	image := mustGet(t, Save(t, New(t, v1.Config{}, links,
		Layer(t, File("absolute/.wh.mine", ""), File("relative/.wh..wh..opq", ""), File("absolute/a", "a"), File("relative/r", "r"), File("last", "replaced")))))
	g.Expect(filesOf(t, image.Root+outside)).To(Equal(map[string]string{"a": "a", "r": "r"}))
	g.Expect(get(t, Save(t, New(t, v1.Config{}, links, Layer(t, hardLink("copy", "absolute/mine")))))).Error().To(MatchError(fs.ErrNotExist))
	g.Expect(filesOf(t, outside)).To(Equal(map[string]string{"mine": "mine"}))
}

func TestABadLayerIsRefusedAndLeavesNothingInTheCache(t *testing.T) {
	huge := File("huge", "")
	huge.Size = maxBytes + 1
	for want, entries := range map[string][]Entry{
		`"a/../../up": the path leads out of the image`: {File("a/../../up", "")},
		`"link": the path leads out of the image`:       {hardLink("link", "../config.json")},
		"the whiteout names no file":                    {File("a/.wh...", "")},
		"too many levels of symbolic links":             {Symlink("loop", "loop"), File("loop/a", "")},
		"at most 8 GiB and 500000 files":                {huge},
	} {
		g, cache := NewWithT(t), emptyCache(t)
		g.Expect(get(t, Save(t, New(t, v1.Config{}, Layer(t, entries...))))).Error().To(MatchError(ContainSubstring(want)))
		g.Expect(filepath.Glob(cache + "/*")).To(ConsistOf(HaveSuffix(".lock")))
	}
}

func TestTooManyFilesAreRefused(t *testing.T) {
	g := NewWithT(t)
	root, err := os.OpenRoot(t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = root.Close() }()
	content, err := Layer(t, File("a", ""), File("b", ""), File("c", "")).Uncompressed()
	g.Expect(err).NotTo(HaveOccurred())
	u := &unpacker{root: root, bytesLeft: maxBytes, entriesLeft: 2}
	g.Expect(u.applyLayer(t.Context(), content, v1.Hash{})).To(MatchError(ContainSubstring("this one has more")))
	g.Expect(filesOf(t, root.Name())).To(HaveLen(2))
}

func TestADamagedLayerIsRefused(t *testing.T) {
	emptyCache(t)
	g, layer := NewWithT(t), Layer(t, File("file", "original"))
	dir := Layout(t, map[string]v1.Image{"v1": New(t, v1.Config{}, layer)})
	digest, err := layer.Digest()
	g.Expect(err).NotTo(HaveOccurred())
	blob := filepath.Join(dir, "blobs", "sha256", digest.Hex)
	content, err := os.ReadFile(blob)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(blob, bytes.Replace(content, []byte("original"), []byte("replaced"), 1), 0o600)).To(Succeed())
	g.Expect(get(t, dir)).Error().To(MatchError(ContainSubstring("layer 1 of 1: it is damaged")))
}

func TestAnInterruptedUnpackingIsNotTakenForAnImage(t *testing.T) {
	g, cache, saved := NewWithT(t), emptyCache(t), Save(t, imageWith(t, "whole"))
	ctx, cancel := context.WithCancel(t.Context())
	g.Expect(Fetch(ctx, subjectfile.ImageRef{Path: saved}, binaries.Source{Progress: func(string) { cancel() }})).Error().To(MatchError(context.Canceled))
	locks, _ := filepath.Glob(cache + "/*")
	g.Expect(locks).To(ConsistOf(HaveSuffix(".lock")))
	left := strings.TrimSuffix(locks[0], ".lock") + ".staging/root" // as by a run that was killed
	g.Expect(os.MkdirAll(left, 0o700)).To(Succeed())
	g.Expect(os.WriteFile(left+"/half", nil, 0o600)).To(Succeed())
	g.Expect(filesOf(t, mustGet(t, saved).Root)).To(Equal(map[string]string{"file": "whole"}))
}

func TestSweepsAtOnceFetchALayerOnceAndADigestNeedsNoRegistryAgain(t *testing.T) {
	emptyCache(t)
	g, layer := NewWithT(t), Layer(t, File("file", "content"))
	built := New(t, v1.Config{}, layer)
	layerDigest, _ := layer.Digest()
	imageDigest, _ := built.Digest()
	var fetched atomic.Int32
	server := Registry(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, layerDigest.Hex) {
				fetched.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	})
	tagged := Push(t, server, "operator:v1", built)
	pinned := tagged + "@" + imageDigest.String()
	var sweeps sync.WaitGroup
	failures := make([]error, 4)
	for i := range failures {
		sweeps.Go(func() { _, failures[i] = get(t, pinned) })
	}
	sweeps.Wait()
	g.Expect(failures).To(HaveEach(Succeed()))
	g.Expect(fetched.Load()).To(BeEquivalentTo(1))

	Push(t, server, "operator:v1", imageWith(t, "newer"))
	g.Expect(filesOf(t, mustGet(t, tagged).Root)).To(HaveKeyWithValue("file", "newer"))
	server.Close()
	g.Expect(filesOf(t, mustGet(t, pinned).Root)).To(HaveKeyWithValue("file", "content"))
}

func TestTheCredentialsOfDockerAndPodmanAreUsed(t *testing.T) {
	var private atomic.Bool
	server := Registry(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); private.Load() && user+":"+password != "me:letmein" {
				w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	reference := Push(t, server, "operator:v1", imageWith(t, "private"))
	private.Store(true)
	login := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, server.Listener.Addr(), base64.StdEncoding.EncodeToString([]byte("me:letmein")))
	for _, name := range []string{"config.json", "containers/auth.json"} {
		g, file := NewWithT(t), filepath.Join(filepath.Dir(emptyCache(t)), name)
		g.Expect(get(t, reference)).Error().To(MatchError(And(ContainSubstring("401"), ContainSubstring("log in with docker or podman"))))
		g.Expect(os.MkdirAll(filepath.Dir(file), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(file, []byte(login), 0o600)).To(Succeed())
		g.Expect(filesOf(t, mustGet(t, reference).Root)).To(HaveKeyWithValue("file", "private"))
	}
}

// countingTransport answers every request itself.
type countingTransport struct{ hosts []string }

func (c *countingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	c.hosts = append(c.hosts, r.URL.Host)
	return nil, fs.ErrClosed
}

func TestOfflineOnlyLoopbackIsAsked(t *testing.T) {
	next := &countingTransport{}
	for _, host := range []string{"127.0.0.1:5000", "registry.invalid", "localhost:5000", "localhost.invalid", "[::1]:5000", "192.0.2.1"} {
		_, _ = loopbackOnly{next}.RoundTrip(httptest.NewRequest(http.MethodGet, "http://"+host+"/v2/", nil)) //nolint:bodyclose // there is no reply
	}
	NewWithT(t).Expect(next.hosts).To(Equal([]string{"127.0.0.1:5000", "localhost:5000", "[::1]:5000"}))
}

func TestTheImageForThisMachineIsChosen(t *testing.T) {
	emptyCache(t)
	g, server := NewWithT(t), Registry(t, nil)
	foreign := For(t, "mips", v1.Config{}, Layer(t, File("file", "foreign")))
	entry := func(image v1.Image, os, architecture string) mutate.IndexAddendum {
		return mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: os, Architecture: architecture}}}
	}
	without := mutate.AppendManifests(empty.Index, entry(foreign, "linux", "mips"), entry(imageWith(t, "attestation"), "unknown", "unknown"))
	with := mutate.AppendManifests(without, entry(imageWith(t, "native"), "linux", runtime.GOARCH))
	nested := mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: with})
	for _, reference := range []string{Push(t, server, "operator:with", with), Push(t, server, "operator:nested", nested)} {
		g.Expect(filesOf(t, mustGet(t, reference).Root)).To(HaveKeyWithValue("file", "native"))
	}
	for _, text := range []string{Push(t, server, "operator:without", without), Save(t, foreign)} {
		g.Expect(get(t, text)).Error().To(MatchError(ContainSubstring("it is for linux/mips, and this machine is linux/%[1]s: build it with --platform linux/%[1]s", runtime.GOARCH)))
	}
}

func TestWhatIsNoImageIsNamed(t *testing.T) {
	emptyCache(t)
	g, dir, server := NewWithT(t), t.TempDir(), Registry(t, nil)
	g.Expect(os.WriteFile(dir+"/manager", []byte("a program"), 0o600)).To(Succeed())
	several := Layout(t, map[string]v1.Image{"v1": imageWith(t, "1"), "v2": imageWith(t, "2")})
	elsewhere, err := mutate.Append(imageWith(t, "1"), mutate.Addendum{Layer: Layer(t, File("more", "")), URLs: []string{server.URL + "/elsewhere"}})
	g.Expect(err).NotTo(HaveOccurred())
	for text, want := range map[string]string{
		"bin/operator.tar": "there is no such file or folder",
		dir + "/gone:v1":   "there is no such file or folder",
		dir:                "not an OCI layout",
		dir + "/manager":   "not what docker save writes",
		several:            "choose one as FOLDER:TAG",
		several + ":v3":    "no image with the tag v3",
		server.Listener.Addr().String() + "/absent:v1": "docker save -o FILE",
		Push(t, server, "elsewhere:v1", elsewhere):     "kept outside its registry",
	} {
		g.Expect(get(t, text)).Error().To(MatchError(And(HavePrefix("the image "+text+": "), ContainSubstring(want))))
	}
}

func TestUsersAndProgramsAreLookedUpInTheImage(t *testing.T) {
	emptyCache(t)
	g := NewWithT(t)
	image := mustGet(t, Save(t, New(t, v1.Config{}, Layer(t,
		File("data/passwd", "root:x:0:0::/root:/bin/sh\napp:x:1000:100::/home/app:/bin/sh\n"), Symlink("etc/passwd", "/data/passwd"), File("etc/group", "staff:x:50:\n"),
		File("opt/python3.11", ""), Symlink("usr/bin/python3", "/opt/python3.11"), Symlink("bin/sh", "/bin/sh"), Symlink("usr/bin/env", "/bin/ls")))))
	for text, want := range map[string]Account{
		"": {0, 0, "/root"}, "app": {1000, 100, "/home/app"}, "1000": {1000, 100, "/home/app"}, "app:staff": {1000, 50, "/home/app"}, "7": {7, 0, "/"}, "7:8": {7, 8, "/"},
	} {
		g.Expect(LookUser(image, text)).To(Equal(want), text)
	}
	g.Expect(LookUser(image, "nobody")).Error().To(MatchError(ContainSubstring(`user is "nobody"`)))
	g.Expect(LookPath(image, "python3", DefaultPath)).To(Equal("/usr/bin/python3"))
	for _, onlyOnTheHost := range []string{"sh", "env"} {
		g.Expect(LookPath(image, onlyOnTheHost, DefaultPath)).Error().To(MatchError(ContainSubstring("the image has no program")))
	}
}
