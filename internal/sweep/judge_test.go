package sweep

import (
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
)

// files has a digest of each file under a folder.
func files(t *testing.T, dir string) map[string]uint32 {
	all := map[string]uint32{}
	NewWithT(t).Expect(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		all[path] = crc32.ChecksumIEEE(data)
		return err
	})).To(Succeed())
	return all
}

// judged returns the files that telltale judge makes of a sweep's folder.
func judged(t *testing.T, dir string) map[string]uint32 {
	out := t.TempDir()
	r, err := Judge(dir, out)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(report.Write(out, r)).To(Succeed())
	return files(t, out)
}

func TestAFolderThatCannotBeJudgedIsLeftAsItIs(t *testing.T) {
	g, o := NewWithT(t), toyOptions(t, "", "", "clean")
	expect(t, o, report.ExitOK, nil)
	refused := func(dir, want string) {
		before, out := files(t, dir), filepath.Join(t.TempDir(), "out")
		g.Expect(Judge(dir, dir)).Error().To(MatchError(ContainSubstring(want)))
		g.Expect(Judge(dir, out)).Error().To(HaveOccurred())
		g.Expect(files(t, dir)).To(Equal(before))
		g.Expect(out).NotTo(BeAnExistingFile())
	}
	g.Expect(Judge(o.Out, filepath.Join(o.Out, "records", "again"))).Error().To(MatchError(ContainSubstring("choose another output folder")))
	refused(releasedShards[0], "has a report but no records")
	refused(t.TempDir(), "is not the output folder of a sweep")

	first, second := filepath.Join(o.Out, "records/clean.1.record.json"), filepath.Join(o.Out, "records/clean.2.record.json")
	g.Expect(os.Rename(second, first)).To(Succeed())
	refused(o.Out, "is of another trial")
	g.Expect(os.Truncate(first, 100)).To(Succeed())
	refused(o.Out, "clean.1.record.json: it is damaged")
	g.Expect(os.Remove(first)).To(Succeed())
	refused(o.Out, "clean.1.record.json: no such file")
}
