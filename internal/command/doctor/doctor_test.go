package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/plane/binaries"
)

func TestVersionsInAnAssetsFolderMustWorkTogether(t *testing.T) {
	t.Setenv("TELLTALE_CACHE", t.TempDir())
	for _, c := range []struct{ etcd, manager, says string }{
		{"3.6.4", "", `ok +kube-controller-manager +will be built once from Kubernetes v1.34.3`},
		{"3.4.16", "", `PROBLEM +versions +etcd 3.4.16 is too old for kube-apiserver v1.34.1`},
		{"3.6.4", "v1.36.0", `PROBLEM +versions +kube-controller-manager v1.36.0 is not supported with kube-apiserver v1.34.1`},
	} {
		g, assets := NewWithT(t), t.TempDir()
		answers := map[string]string{binaries.Etcd: "etcd Version: " + c.etcd, binaries.APIServer: "Kubernetes v1.34.1"}
		if c.manager != "" {
			answers[binaries.ControllerManager] = "Kubernetes " + c.manager
		}
		for name, answer := range answers {
			g.Expect(os.WriteFile(filepath.Join(assets, name), []byte("#!/bin/sh\necho "+answer), 0o700)).To(Succeed())
		}
		var out strings.Builder
		g.Expect(Examine(t.Context(), binaries.Source{Assets: assets}, &out)).To(Equal(strings.HasPrefix(c.says, "ok")), out.String())
		g.Expect(out.String()).To(MatchRegexp(c.says))
	}
}
