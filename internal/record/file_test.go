package record

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func saved(t *testing.T, change func(string) string) (dir string, r *Record) {
	g, dir := NewWithT(t), t.TempDir()
	r = &Record{Name: "a", End: 7, Versions: []Version{{Content: map[string]any{"big": int64(1 << 60), "text": "<\n>"}}}}
	g.Expect(Save(dir, "a", r)).To(Succeed())
	path := filepath.Join(dir, Dir, "a"+suffix)
	data, err := os.ReadFile(path)
	g.Expect(os.WriteFile(path, []byte(change(string(data))), 0o600), err).To(Succeed())
	return dir, r
}

func TestARecordIsReadAsItWasSaved(t *testing.T) {
	for _, change := range []func(string) string{
		func(s string) string { return s },
		func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, `,"`, ",\r\n  \"") + "\r\n" },
	} {
		dir, r := saved(t, change)
		NewWithT(t).Expect(Load[Record](dir, "a")).To(Equal(r))
	}
}

func TestADamagedOrNewerRecordIsRefused(t *testing.T) {
	for want, change := range map[string]func(string) string{
		"it is damaged: unexpected end":                    func(s string) string { return s[:len(s)/2] },
		"it is damaged: it has no format":                  func(string) string { return "{}" },
		"it is damaged: its content does not match":        func(s string) string { return strings.Replace(s, `"End":7`, `"End":8`, 1) },
		"its format is 3 and this telltale reads up to 2:": func(string) string { return `{"format":3,"sha256":["of another shape"]}` },
	} {
		dir, _ := saved(t, change)
		NewWithT(t).Expect(Load[Record](dir, "a")).Error().To(MatchError(ContainSubstring("a.record.json: " + want)))
	}
}

func TestNothingOutsideTheFolderOrPastTheLimitIsRead(t *testing.T) {
	g, other := NewWithT(t), t.TempDir()
	dir, _ := saved(t, func(s string) string { return s })
	g.Expect(os.Symlink(filepath.Join(dir, Dir), filepath.Join(other, Dir))).To(Succeed())
	g.Expect(Load[Record](other, "a")).Error().To(MatchError(ContainSubstring("escapes")))
	g.Expect(os.Truncate(filepath.Join(dir, Dir, "a"+suffix), maxSize+1)).To(Succeed())
	g.Expect(Load[Record](dir, "a")).Error().To(MatchError(ContainSubstring("at most 256 MiB")))
}

func TestClearLeavesOtherFiles(t *testing.T) {
	g := NewWithT(t)
	dir, _ := saved(t, func(s string) string { return s })
	notes := filepath.Join(dir, Dir, "notes.json")
	g.Expect(os.WriteFile(notes, nil, 0o600)).To(Succeed())
	g.Expect(Clear(dir)).To(Succeed())
	g.Expect(filepath.Glob(filepath.Join(dir, Dir, "*"))).To(ConsistOf(notes))
}
