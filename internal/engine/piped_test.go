package engine

import (
	"errors"
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAPipedInstallationCanBeRunAgain(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("TELLTALE_CACHE", t.TempDir())
	pipe, sink, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = pipe.Close() }()
	_, err = sink.WriteString("piped")
	g.Expect(errors.Join(err, sink.Close())).To(Succeed())

	b := Build{Install: []string{"chart"}, Values: []string{fmt.Sprint("/dev/fd/", pipe.Fd())}}
	g.Expect(SavePiped(b.Install, b.Values)).To(Succeed())
	g.Expect(b.RerunFlags()).To(HaveExactElements("--install", "chart", "--values", WithTransform(os.ReadFile, BeEquivalentTo("piped"))))
	g.Expect(os.Stat(b.Values[0])).To(HaveField("Mode()", os.FileMode(0o600)))
}
