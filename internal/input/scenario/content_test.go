package scenario

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"
)

func TestAPatchIsReadWholeOrRefused(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	f, err := Parse(filepath.Join(dir, "s.yaml"), []byte("{apiVersion: telltale/v1, kind: Scenario, name: s, subject: x, requirements: [{id: a, says: b, steps: []}]}"), nil)
	g.Expect(err).NotTo(HaveOccurred())
	read := func(value, file string) ([]byte, error) {
		var content Content
		g.Expect(yaml.Unmarshal([]byte(value), &content)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, "p.yaml"), []byte(file), 0o600)).To(Succeed())
		return content.JSON(f.Place())
	}
	g.Expect(read("{mode: off, size: 2}", "")).To(MatchJSON(`{"mode":"off","size":2}`))
	g.Expect(read("p.yaml", "\ufeff# ours\r\n---\r\nsize: 2\r\n---\r\n")).To(MatchJSON(`{"size":2}`))
	g.Expect(read("p.yaml", "size: 2\n---\nsize: 3\n")).Error().To(MatchError(ContainSubstring("p.yaml: it has more than one document")))
}
