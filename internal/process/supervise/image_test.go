package supervise_test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/process/isolate"
	"github.com/telltale/telltale/internal/process/supervise"
)

// TestInsideAnImage is the program of the next test.
func TestInsideAnImage(t *testing.T) {
	host := os.Getenv("HOST_FOLDER")
	if host == "" {
		t.Skip("it is started by another test")
	}
	g := NewWithT(t)
	g.Expect(os.ReadFile("/data/kept")).To(BeEquivalentTo("kept"))
	g.Expect(os.ReadFile("/var/run/volume/token")).To(BeEquivalentTo("token"))
	g.Expect(host + "/volume").NotTo(BeAnExistingFile())
	g.Expect(os.Getwd()).To(Equal("/made/for/it"))
	g.Expect(os.WriteFile("/data/kept", []byte("changed"), 0o600)).To(Succeed())
	g.Expect(os.RemoveAll("/data")).To(Succeed())
	g.Expect(os.WriteFile("/dev/null", []byte("x"), 0)).To(Succeed())
	g.Expect(os.ReadFile("/dev/null")).To(BeEmpty())
	g.Expect(os.WriteFile("/proc/self/comm", []byte("x"), 0)).To(MatchError(syscall.EROFS))
}

func TestAnImageIsTheRootAndStaysAsItIs(t *testing.T) {
	needNamespaces(t)
	g, host := NewWithT(t), filepath.Join(t.TempDir(), "with,comma:colon")
	self, _ := os.Executable()
	program, err := elf.Open(self)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = program.Close() }()
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Skip("the image has no libraries for a test that is built with cgo")
	}
	for _, name := range []string{"image/data/kept", "image/var/file", "volume/token"} {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(host, name)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(host, name), []byte(filepath.Base(name)), 0o600)).To(Succeed())
	}
	g.Expect(os.Symlink(host+"/run", host+"/image/var/run")).To(Succeed())
	for _, user := range []int{0, 1000} {
		p, err := supervise.Start(t.TempDir(), supervise.Command{
			Args: []string{"/program", "-test.v", "-test.run=^TestInsideAnImage$"}, Env: []string{"HOST_FOLDER=" + host}, Dir: "/made/for/it",
			Isolation: &isolate.Spec{Image: host + "/image", User: user, Folders: []string{"/made/for/it"}, Mounts: []isolate.Mount{
				{Source: self, Target: "/program"}, {Source: host + "/volume", Target: "/var/run/volume"},
			}},
		})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(p.Exit()).To(BeZero(), p.Output.String())
		g.Expect(strings.Count(p.Output.String(), "--- PASS")).To(Equal(1))
	}
	g.Expect(filepath.Glob(host + "/*")).To(ConsistOf(host+"/image", host+"/volume"))
	g.Expect(filepath.Glob(host + "/image/*")).To(ConsistOf(host+"/image/data", host+"/image/var"))
}
