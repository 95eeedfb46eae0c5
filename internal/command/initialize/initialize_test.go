package initialize

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/subject"
)

const website = "apiVersion: example.telltale.dev/v1\nkind: Website\nmetadata: {name: w}\n"

func options(t *testing.T, sample string) Options {
	dir := filepath.Join(t.TempDir(), "a: $b, [c]")
	g, o := NewWithT(t), Options{Install: []string{"../../../examples/operator/config/rendered.yaml"}, Dir: filepath.Join(t.TempDir(), "new")}
	g.Expect(os.Mkdir(dir, 0o700)).To(Succeed())
	o.Binary, o.Apply = testbed.Script(t, filepath.Join(dir, "${BINARY}"), ""), []string{filepath.Join(dir, "null")}
	g.Expect(os.WriteFile(o.Apply[0], []byte(sample), 0o600)).To(Succeed())
	return o
}

func TestWhatInitWritesIsReadBackAndNeverOverwritten(t *testing.T) {
	g, o := NewWithT(t), options(t, website+"spec: {page: p}")
	g.Expect(Run(t.Context(), o, io.Discard)).To(Succeed())
	w, err := workload.Load(filepath.Join(o.Dir, workloadName), nil)
	g.Expect(w, err).To(HaveField("Apply", HaveLen(1)))
	file, err := subjectfile.Load(w.Subject, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(file.Deploy("")).To(Succeed())
	g.Expect(file.Path(file.Filler(subjectfile.Values{})(file.Manifest.Containers[0].Program))).To(Equal(o.Binary))

	file, _ = subjectfile.Load(w.Subject, nil)
	g.Expect(file.Deploy("other-build")).To(Succeed())
	g.Expect(subject.CheckProgram(file)).To(MatchError(ContainSubstring("other-build")))

	g.Expect(os.Remove(w.Subject)).To(Succeed())
	g.Expect(Run(t.Context(), o, io.Discard)).To(MatchError(ContainSubstring("workload.yaml is there already")))
	g.Expect(w.Subject).NotTo(BeAnExistingFile())
}

func TestABadSampleGetsItsCauseAndNothingIsWritten(t *testing.T) {
	for sample, cause := range map[string]string{
		"": "holds no object", website + "spec: {page: 3}": "spec.page in body must be of type string", website + "spec: {pag: p}": "no field spec.pag",
		strings.Replace(website, "/v1", "/v2", 1): "does not serve the version v2", strings.Replace(website, "Website", "Site", 1): "no CRD for Site.example.telltale.dev",
	} {
		g, o := NewWithT(t), options(t, sample)
		g.Expect(Run(t.Context(), o, io.Discard)).To(MatchError(ContainSubstring(cause)))
		g.Expect(o.Dir).NotTo(BeAnExistingFile())
	}
}

func TestWhatInitWritesWorksFromAnotherClone(t *testing.T) {
	g, o, repository := NewWithT(t), options(t, website+"spec: {page: p}"), t.TempDir()
	rendered, err := os.ReadFile(o.Install[0])
	g.Expect(err).NotTo(HaveOccurred())
	pipe, sink, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = pipe.Close() }()
	_, err = sink.Write(rendered)
	g.Expect(errors.Join(err, sink.Close(), os.Mkdir(filepath.Join(repository, ".git"), 0o700))).To(Succeed())
	t.Setenv("PATH", filepath.Dir(testbed.Script(t, filepath.Join(t.TempDir(), "manager"), "")))
	o.Install, o.Binary, o.Dir = []string{fmt.Sprint("/dev/fd/", pipe.Fd())}, "manager", filepath.Join(repository, "test")
	g.Expect(Run(t.Context(), o, io.Discard)).To(Succeed())

	clone := filepath.Join(t.TempDir(), "deeper", "clone")
	g.Expect(errors.Join(os.CopyFS(clone, os.DirFS(repository)), os.RemoveAll(repository), os.Remove(o.Apply[0]))).To(Succeed())
	w, err := workload.Load(filepath.Join(clone, "test", workloadName), nil)
	g.Expect(w, err).To(HaveField("Apply", HaveLen(1)))
	file, err := subjectfile.Load(w.Subject, nil)
	g.Expect(file, err).To(HaveField("Programs", ConsistOf("manager")))
	g.Expect(file.Deploy("")).To(Succeed())
	g.Expect(subject.CheckProgram(file)).To(Succeed())
}
