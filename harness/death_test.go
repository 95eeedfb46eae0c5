package harness_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/internal/binaries"
	"github.com/telltale/telltale/internal/testbed"
)

// TestVictim is the test that TestNothingOutlivesATestProcess kills. It panics outside any clean-up when its standard
// input closes, which is also how go test ends a test that times out.
func TestVictim(t *testing.T) {
	if os.Getenv("TELLTALE_TEST_VICTIM") == "" {
		t.Skip("runs only as a child of TestNothingOutlivesATestProcess")
	}
	harness.New(t, harness.Options{})
	fmt.Println("up")
	_, _ = io.Copy(io.Discard, os.Stdin)
	go panic("a bug in the test")
	select {}
}

func TestNothingOutlivesATestProcess(t *testing.T) {
	testbed.Stock(t, binaries.Etcd)
	testbed.Stock(t, binaries.APIServer)
	tmp := t.TempDir()
	for _, end := range []struct {
		name    string
		signal  syscall.Signal
		timeout string
	}{{"SIGINT", syscall.SIGINT, "0"}, {"SIGTERM", syscall.SIGTERM, "0"}, {"SIGKILL", syscall.SIGKILL, "0"}, {"panic", 0, "0"}, {"timeout", 0, "2s"}} {
		t.Run(end.name, func(t *testing.T) {
			g := NewWithT(t)
			victim := exec.Command(os.Args[0], "-test.run=^TestVictim$", "-test.timeout="+end.timeout)
			victim.Env = append(os.Environ(), "TELLTALE_TEST_VICTIM=1", "TMPDIR="+tmp)
			stdin, _ := victim.StdinPipe()
			stdout, _ := victim.StdoutPipe()
			g.Expect(victim.Start()).To(Succeed())
			if end.name != "timeout" {
				g.Expect(bufio.NewReader(stdout).ReadString('\n')).To(Equal("up\n"))
				g.Expect(testbed.Under(t, tmp)).To(ContainElements(HaveField("Program", binaries.Etcd), HaveField("Program", binaries.APIServer)))
			}
			if end.signal != 0 {
				g.Expect(victim.Process.Signal(end.signal)).To(Succeed())
			} else if end.name == "panic" {
				g.Expect(stdin.Close()).To(Succeed())
			}
			g.Expect(victim.Wait()).NotTo(Succeed())
			testbed.ExpectNoProcesses(t, tmp)
			g.Expect(len(must(os.ReadDir(tmp)))).To(BeNumerically("<=", 1), "each start removes the files of the one before")
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
