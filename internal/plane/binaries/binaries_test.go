package binaries

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// ground is an empty cache, and a PATH with nothing but what the test puts there. No download leaves loopback.
type ground struct {
	*WithT
	bin string
}

func newGround(t *testing.T) ground {
	g := ground{NewWithT(t), t.TempDir()}
	t.Setenv("TELLTALE_CACHE", t.TempDir())
	t.Setenv("TELLTALE_OFFLINE", "1")
	t.Setenv("KUBEBUILDER_ASSETS", "")
	t.Setenv("PATH", g.bin)
	return g
}

// standInGo puts a go command on PATH whose build runs the script, with $out as its output, and is counted in "builds".
func (g ground) standInGo(build string) {
	goMod := filepath.Join(g.bin, "kubernetes.mod")
	g.Expect(os.WriteFile(goMod, []byte("module k8s.io/kubernetes\ngo 1.26.0\n"), 0o600)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(g.bin, "go"), fmt.Appendf(nil, `#!/bin/sh
PATH=/usr/bin:/bin
[ "$1" = list ] && { echo %q; exit; }
while [ "$1" != -o ]; do shift; done
out=$2
echo >> %q
%s
`, goMod, filepath.Join(g.bin, "builds"), build), 0o700)).To(Succeed())
}

const goodBuild = `echo built > "$out"; chmod +x "$out"`

func (g ground) content(path string, err error) string {
	g.THelper()
	g.Expect(err).NotTo(HaveOccurred())
	data, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func archive(files ...string) []byte {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	members := tar.NewWriter(zipped)
	for _, name := range files {
		_ = members.WriteHeader(&tar.Header{Name: "controller-tools/envtest/" + name, Mode: 0o755, Size: int64(len(name))})
		_, _ = members.Write([]byte(name))
	}
	_ = members.Close()
	_ = zipped.Close()
	return data.Bytes()
}

// serveIndex offers Kubernetes 1.37.0, with the hash of promised, and has serve answer for the archive.
func serveIndex(t *testing.T, promised []byte, serve http.HandlerFunc) *httptest.Server {
	return serveReleases(t, promised, serve, "1.37.0")
}

func serveReleases(t *testing.T, promised []byte, serve http.HandlerFunc, releases ...string) *httptest.Server {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	mux.HandleFunc("/archive", serve)
	mux.HandleFunc("/index", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintln(w, "releases:")
		for _, release := range releases {
			_, _ = fmt.Fprintf(w, "  v%s:\n    envtest-v%[1]s-%s-%s.tar.gz: {hash: '%x', selfLink: '%s/archive'}\n",
				release, runtime.GOOS, runtime.GOARCH, sha512.Sum512(promised), server.URL)
		}
	})
	t.Setenv("TELLTALE_INDEX_URL", server.URL+"/index")
	t.Setenv("TELLTALE_OFFLINE", "")
	usual := downloadBackoff
	downloadBackoff.Duration = time.Millisecond
	t.Cleanup(func() { downloadBackoff = usual })
	return server
}

func TestOneDownloadServesEveryProgramInItAndLaterRuns(t *testing.T) {
	g := newGround(t)
	data := archive(Etcd, APIServer, ControllerManager, "kubectl")
	server := serveIndex(t, data, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) })
	g.Expect(g.content(Source{}.Stock(t.Context(), Etcd))).To(Equal(Etcd))
	server.Close()
	g.Expect(g.content(Source{}.Stock(t.Context(), APIServer))).To(Equal(APIServer))
	g.Expect(g.content(Source{}.Stock(t.Context(), ControllerManager))).To(Equal(ControllerManager))
}

func TestAFailedDownloadFallsBackToTheBuildAndKeepsItsCause(t *testing.T) {
	defer func(limit time.Duration) { stallLimit = limit }(stallLimit)
	stallLimit = time.Second
	data := archive(Etcd, APIServer)
	for cause, c := range map[string]struct {
		promised []byte
		serve    http.HandlerFunc
	}{
		"connection refused": {data, nil},
		"403 Forbidden":      {data, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }},
		"it stalled": {data, func(w http.ResponseWriter, r *http.Request) {
			_, _ = w.Write(data[:10])
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}},
		"unexpected EOF": {data, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(data)))
			_, _ = w.Write(data[:10])
		}},
		"checksum mismatch":     {[]byte("other"), func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }},
		"unpacking the archive": {data[:40], func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data[:40]) }},
		"archive has no etcd":   {archive(APIServer), func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive(APIServer)) }},
	} {
		t.Run(cause, func(t *testing.T) {
			g := newGround(t)
			server := serveIndex(t, c.promised, func(w http.ResponseWriter, r *http.Request) { c.serve(w, r) })
			if c.serve == nil {
				server.Close()
			}
			_, err := Source{}.Stock(t.Context(), Etcd)
			g.Expect(err).To(MatchError(And(ContainSubstring(cause), ContainSubstring("no go command on PATH"))))

			g.standInGo(goodBuild)
			var progress []string
			source := Source{Progress: func(text string) { progress = append(progress, text) }}
			g.Expect(g.content(source.Stock(t.Context(), Etcd))).To(Equal("built\n"))
			g.Expect(progress).To(ContainElement(And(ContainSubstring(cause), HaveSuffix("building it instead"))))
		})
	}
}

func TestADownloadIsTriedAgainAndNeverForTheControllerManager(t *testing.T) {
	g := newGround(t)
	g.standInGo(goodBuild)
	var asked atomic.Int32
	data := archive(Etcd, APIServer)
	serveIndex(t, data, func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) < 3 {
			_, _ = w.Write(bytes.Repeat(data, 2))
		} else {
			_, _ = w.Write(data)
		}
	})
	g.Expect(g.content(Source{}.Stock(t.Context(), Etcd))).To(Equal(Etcd))
	g.Expect(g.content(Source{}.Stock(t.Context(), ControllerManager))).To(Equal("built\n"))
	g.Expect(asked.Load()).To(BeEquivalentTo(3))
}

func TestTheDefaultFallsBackOnTheNewestInTheIndex(t *testing.T) {
	g := newGround(t)
	data := archive(Etcd, APIServer)
	server := serveReleases(t, data, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }, "1.35.0", "1.36.2", "1.99.0")
	g.Expect(Source{Version: DefaultVersion}.Stock(t.Context(), Etcd)).Error().To(MatchError(ContainSubstring("index has no Kubernetes 1.37")))
	var progress []string
	g.Expect(Source{Progress: func(text string) { progress = append(progress, text) }}.Stock(t.Context(), Etcd)).To(ContainSubstring("/1.36-"))
	g.Expect(progress).To(ContainElement(ContainSubstring("so 1.36 is used")))

	server.Close()
	g.Expect(Source{Offline: true}.Stock(t.Context(), APIServer)).To(ContainSubstring("/1.36-"))
	g.standInGo(goodBuild)
	g.Expect(Source{}.Stock(t.Context(), ControllerManager)).To(ContainSubstring("/1.36-"))
	g.Expect(Source{Version: DefaultVersion, Offline: true}.Stock(t.Context(), APIServer)).To(ContainSubstring("/1.37-"))
	g.Expect(Source{}.Stock(t.Context(), ControllerManager)).To(ContainSubstring("/1.37-"))
}

func TestAReleasesControllerManagerIsUsedWhereItFits(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(Source{}.carriedIn(t.Context(), dir)).To(BeEmpty())
	g.Expect(os.WriteFile(filepath.Join(dir, CarriedName), []byte("#!/bin/sh\necho Kubernetes v1.36.3"), 0o700)).To(Succeed())
	for version, fits := range map[string]bool{"": true, "1.36": true, "1.35": false} {
		g.Expect(Source{Version: version}.carriedIn(t.Context(), dir) != "").To(Equal(fits), version)
	}

	// The release must be built with one that fits the default.
	makefile, err := os.ReadFile("../../../Makefile")
	g.Expect(string(makefile), err).To(And(ContainSubstring("CONTROLLERS ?= "+Minors()[len(Minors())-2]+"\n"), ContainSubstring(CarriedName)))
}

func TestVersionsThatDoNotWorkTogether(t *testing.T) {
	g := NewWithT(t)
	for _, mix := range []Mix{
		{"3.4.31", "v1.34.3", "v1.34.0"}, {"3.5.13", "v1.37.2+k3s1", "v1.36.3"}, {"3.7.0", "v1.34.3", ""}, {"3.4.16", "v1.30.3", ""},
		{"", "v1.37.2", ""}, {"3.4.16", "v0.0.0-master", "v1.34.0"},
	} {
		g.Expect(mix.Check()).To(Succeed(), "%v", mix)
	}
	for _, mix := range []Mix{{"3.4.16", "v1.34.3", ""}, {"3.5.12", "v1.31.0", ""}, {"3.3.27", "v1.37.2", ""}, {"", "v1.34.3", "v1.35.0"}, {"", "v1.37.2", "v1.35.4"}} {
		g.Expect(mix.Check()).To(MatchError(And(ContainSubstring(mix.Etcd+mix.ControllerManager), ContainSubstring(mix.APIServer))))
	}
}

func TestAControllerManagerIsBuiltToFitTheAssets(t *testing.T) {
	g := newGround(t)
	g.standInGo(goodBuild)
	source := Source{Assets: t.TempDir()}
	with := func(version string) (string, error) {
		g.Expect(os.WriteFile(filepath.Join(source.Assets, APIServer), []byte("#!/bin/sh\necho Kubernetes "+version), 0o700)).To(Succeed())
		return source.Stock(t.Context(), ControllerManager)
	}
	g.Expect(with("v1.34.1")).To(ContainSubstring("/1.34-"))
	_, err := with("v1.31.4")
	g.Expect(err).To(MatchError(ContainSubstring("has kube-apiserver v1.31.4 and no kube-controller-manager")))
}

func TestRunsThatShareACacheBuildOnce(t *testing.T) {
	g := newGround(t)
	g.standInGo(goodBuild)
	errs := make([]error, 4)
	var runs sync.WaitGroup
	for i := range errs {
		runs.Go(func() { _, errs[i] = Source{}.Reference(t.Context()) })
	}
	runs.Wait()
	g.Expect(errs).To(HaveEach(Succeed()))
	g.Expect(g.content(filepath.Join(g.bin, "builds"), nil)).To(Equal("\n"))
}

func TestAFailedOrInterruptedBuildPublishesNothing(t *testing.T) {
	g := newGround(t)
	g.standInGo(`echo half > "$out"; chmod +x "$out"; echo 'compile: out of memory'; exit 1`)
	_, err := Source{}.Stock(t.Context(), Etcd)
	g.Expect(err).To(MatchError(And(ContainSubstring("exited with status 1"), ContainSubstring("out of memory"))))

	begun := filepath.Join(g.bin, "begun")
	g.standInGo(`echo half > "$out"; chmod +x "$out"; touch ` + begun + `; sleep 600`)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	failure := make(chan error, 1)
	go func() { _, err := (Source{}).Stock(ctx, Etcd); failure <- err }()
	g.Eventually(begun, time.Minute).Should(BeAnExistingFile())
	interrupt()
	g.Expect(<-failure).To(MatchError(ContainSubstring("the build was interrupted")))

	g.standInGo(goodBuild)
	g.Expect(g.content(Source{}.Stock(t.Context(), Etcd))).To(Equal("built\n"))
}

func TestADamagedCacheIsAnErrorOnceAndThenReplaced(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"changed":        func(path string) error { return os.WriteFile(path, []byte("bUilt\n"), 0) },
		"cut short":      func(path string) error { return os.Truncate(path, 2) },
		"not executable": func(path string) error { return os.Chmod(path, 0o644) },
		"no checksum":    func(path string) error { return os.Remove(path + ".sum") },
	} {
		t.Run(name, func(t *testing.T) {
			g := newGround(t)
			g.standInGo(goodBuild)
			path, err := Source{}.Stock(t.Context(), Etcd)
			g.Expect([]error{err, damage(path)}).To(HaveEach(Succeed()))
			_, err = Source{}.Stock(t.Context(), Etcd)
			g.Expect(err).To(MatchError(And(ContainSubstring("the cache is damaged"), ContainSubstring(path))))
			g.Expect(g.content(Source{}.Stock(t.Context(), Etcd))).To(Equal("built\n"))
		})
	}
}

func TestAssetsSupplyStockProgramsButNeverTheReference(t *testing.T) {
	g := newGround(t)
	g.standInGo(goodBuild)
	source := Source{Assets: t.TempDir()}
	_, err := source.Stock(t.Context(), Etcd)
	g.Expect(err).To(MatchError(HaveSuffix("etcd: file does not exist")))

	path := filepath.Join(source.Assets, APIServer)
	g.Expect(os.WriteFile(path, []byte("given"), 0o644)).To(Succeed())
	_, err = source.Stock(t.Context(), APIServer)
	g.Expect(err).To(MatchError(ContainSubstring("is not executable")))

	g.Expect(os.Chmod(path, 0o755)).To(Succeed())
	g.Expect(g.content(source.Stock(t.Context(), APIServer))).To(Equal("given"))
	g.Expect(g.content(source.Reference(t.Context()))).To(Equal("built\n"))
	g.Expect(g.content(source.Stock(t.Context(), ControllerManager))).To(Equal("built\n"))
}

func TestVersions(t *testing.T) {
	g := NewWithT(t)
	for version, release := range map[string]string{"": "v1.37.2", "1.35": "v1.35.4", "v1.36": "v1.36.3", "1.34.4": "v1.34.4"} {
		g.Expect(Source{Version: version}.Check()).To(Succeed())
		g.Expect(Source{Version: version}.Release()).To(Equal(release))
	}
	for _, version := range []string{"1.33", "latest", "1.37.x", "../1.37", "1"} {
		g.Expect(Source{Version: version}.Check()).To(MatchError(ContainSubstring("1.34, 1.35, 1.36, 1.37")))
	}
	g.Expect(Source{Version: "1.34"}.Accepts("v1.34.3+k3s1")).To(BeTrue())
	g.Expect(Source{Version: "1.34.1"}.Accepts("v1.34.12")).To(BeFalse())
	g.Expect(Source{Version: "1.34"}.Accepts("v1.37.2")).To(BeFalse())
}

func TestModuleFileReplacesEachStagingModuleByItsRelease(t *testing.T) {
	ours, err := moduleFile([]byte(`module k8s.io/kubernetes
go 1.26.0
godebug default=go1.26
replace (
	k8s.io/api => ./staging/src/k8s.io/api
	example.com/other => example.com/fork v1.0.0
)`), "v1.37.2")
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Split(string(ours), "\n")).To(ContainElements(
		"go 1.26.0", "godebug default=go1.26", "require k8s.io/kubernetes v1.37.2", "replace k8s.io/api => k8s.io/api v0.37.2"))
	g.Expect(string(ours)).NotTo(ContainSubstring("example.com"))
}
