package supervise_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/process/isolate"
	"github.com/telltale/telltale/internal/process/supervise"
)

func needNamespaces(t *testing.T) {
	if err := supervise.CanIsolate(t.TempDir()); err != nil {
		t.Skip("this system allows no private namespaces: ", err)
	}
}

func TestMountsArePrivateAndLeaveTheHostAlone(t *testing.T) {
	needNamespaces(t)
	g, host := NewWithT(t), t.TempDir()
	for _, name := range []string{"volume/token", "config.yaml", "covered/kept/program", "covered/hidden"} {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(host, name)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(host, name), []byte(name+" "), 0o600)).To(Succeed())
	}
	volume, scribble := filepath.Join(host, "volume"), "/tmp/"+filepath.Base(filepath.Dir(host))+".scribble"
	script := fmt.Sprintf("cat /var/run/telltale-test/token /telltale-test.yaml %[1]s/new/place/token %[1]s/covered/token %[1]s/covered/kept/program; "+
		"test -e %[1]s/covered/hidden || echo hidden; echo >%[2]s", host, scribble)
	p, err := supervise.Start(t.TempDir(), supervise.Command{Args: []string{"/bin/sh", "-c", script}, Isolation: &isolate.Spec{
		Keep: []string{host + "/covered/kept"},
		Mounts: []isolate.Mount{
			{Source: volume, Target: "/var/run/telltale-test"}, {Source: host + "/config.yaml", Target: "/telltale-test.yaml"},
			{Source: volume, Target: host + "/new/place"}, {Source: volume, Target: host + "/covered"},
		},
	}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.Exit()).To(BeZero(), p.Output.String())
	g.Expect(p.Output.String()).To(Equal("volume/token config.yaml volume/token volume/token covered/kept/program hidden\n"))
	for _, path := range []string{"/var/run/telltale-test", "/telltale-test.yaml", host + "/new", scribble} {
		g.Expect(path).NotTo(BeAnExistingFile())
	}
}

func TestAProgramGetsItsHostnameUserAndFolder(t *testing.T) {
	needNamespaces(t)
	g, dir := NewWithT(t), filepath.Join(t.TempDir(), "new", "folder")
	p, err := supervise.Start(t.TempDir(), supervise.Command{
		Args: []string{"/bin/sh", "-c", "echo $(uname -n) $(id -u) $(id -g) $PWD >file && cat file"}, Dir: dir,
		Isolation: &isolate.Spec{Hostname: "pod-0", User: 1000, Group: 2000, Folders: []string{dir}},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.Exit()).To(BeZero(), p.Output.String())
	g.Expect(p.Output.String()).To(Equal("pod-0 1000 2000 " + dir + "\n"))
	g.Expect(filepath.Dir(dir)).NotTo(BeAnExistingFile())
}

// TestIsolatedServer is the program of the next test. It answers with what it gets from two servers of the host.
func TestIsolatedServer(t *testing.T) {
	urls := strings.Fields(os.Getenv("ISOLATED_URLS"))
	if len(urls) == 0 {
		t.Skip("it is started by another test")
	}
	listener, err := net.Listen("tcp", strings.TrimPrefix(urls[1], "http://"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for {
		conn, _ := listener.Accept()
		for _, url := range []string{urls[0], urls[2]} {
			if reply, err := http.Get(url); err == nil {
				_, _ = io.Copy(conn, reply.Body)
				_ = reply.Body.Close()
			}
		}
		_ = conn.Close()
	}
}

func TestIsolatedProgramsShareAPortAndReachOnlyWhatTheyAreGiven(t *testing.T) {
	needNamespaces(t)
	g, urls, ports := NewWithT(t), "", []int{}
	for _, name := range []string{"given", "taken", "other"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, name) }))
		defer server.Close()
		urls, ports = urls+" "+server.URL, append(ports, server.Listener.Addr().(*net.TCPAddr).Port)
	}
	self, _ := os.Executable()
	deep := filepath.Join(t.TempDir(), strings.Repeat("a-long-name", 15)) // too long for a socket
	g.Expect(os.Mkdir(deep, 0o700)).To(Succeed())
	for range 2 {
		p, err := supervise.Start(deep, supervise.Command{
			Args: []string{self, "-test.run=^TestIsolatedServer$"}, Env: []string{"ISOLATED_URLS=" + urls}, Isolation: &isolate.Spec{Reach: ports[:1]},
		})
		g.Expect(err).NotTo(HaveOccurred())
		defer p.Kill()
		g.Eventually(func() ([]byte, error) {
			conn, err := p.Dial(t.Context(), ports[1])
			if err != nil {
				return nil, err
			}
			defer func() { _ = conn.Close() }()
			return io.ReadAll(conn)
		}, time.Minute).Should(BeEquivalentTo("given"))
		g.Expect(p.Dial(t.Context(), ports[2])).Error().To(MatchError(ContainSubstring("nothing listens")))
	}
}
