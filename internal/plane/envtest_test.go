package plane

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/supervise"
)

func stock(t *testing.T) (o Options, tmp string) {
	o = Options{Etcd: testbed.Stock(t, binaries.Etcd), APIServer: supervise.Command{Args: []string{testbed.Stock(t, binaries.APIServer)}}}
	tmp = t.TempDir()
	t.Setenv("TMPDIR", tmp)
	return o, tmp
}

func TestAProgramThatExitsAtOnceIsOneErrorWithItsStatusAndOutput(t *testing.T) {
	for i, name := range []string{binaries.APIServer, binaries.Etcd, binaries.APIServer, binaries.Etcd} {
		noProxy := i >= 2
		t.Run(fmt.Sprintf("%s, NoProxy=%t", name, noProxy), func(t *testing.T) {
			g := NewWithT(t)
			starts := filepath.Join(t.TempDir(), "starts")
			script := testbed.Script(t, starts+".sh", "echo >> "+starts+"; echo 'unknown flag: --wrong' >&2; exit 42")
			o, tmp := stock(t)
			o.NoProxy = noProxy
			if name == binaries.Etcd {
				o.Etcd = script
			} else {
				o.APIServer.Args = []string{script}
			}
			_, err := Start(t.Context(), o)
			g.Expect(err).To(MatchError("starting the plane: " + name + " exited with status 42; its output ends:\n    unknown flag: --wrong"))
			g.Expect(os.ReadFile(starts)).To(HaveLen(1))
			g.Expect(testbed.Under(t, tmp)).To(BeEmpty())
			testbed.ExpectNoFiles(t, tmp)
		})
	}
}

func TestAnEtcdThatIsTooOldIsRefusedWithBothVersions(t *testing.T) {
	g := NewWithT(t)
	o, _ := stock(t)
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --version ] && exec echo etcd Version: 3.4.16\nexec %q \"$@\"\n", o.Etcd)
	o.Etcd = filepath.Join(t.TempDir(), "etcd")
	g.Expect(os.WriteFile(o.Etcd, []byte(script), 0o700)).To(Succeed())
	_, err := Start(t.Context(), o)
	g.Expect(err).To(MatchError(ContainSubstring("etcd 3.4.16 is too old for kube-apiserver v1.")))
}
