package subject

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/input/subjectfile"
)

func TestAScriptsModulesArePartOfTheSubject(t *testing.T) {
	for _, c := range []struct {
		command, edited string
		changes         bool
	}{
		{"sh main.py", "main.py", true},
		{"sh main.py", "util.py", true},
		{"sh main.py", "a/b/c/d/e/util.py", true},
		{"sh run.sh", "op/util.py", true},
		{"sh op/main.py", "op/lib/util.js", true},
		{"sh -m op.main", "op/util.py", true},
		{"sh -m main", "util.py", true},
		{"sh -m config.yaml", "config.yaml", true},
		{"sh main.py", "a/b/c/d/e/f/util.py", false},
		{"sh main.py", "workload.yaml", false},
		{"sh main.py", "__pycache__/util.pyc", false},
		{"sh main.py", ".git/hooks/check.sh", false},
		{"sh main.py", "node_modules/util/index.js", false},
		{"sh main.py", "venv/lib/python3/site-packages/util.py", false},
		{"sh op/main.py", "util.py", false},
		{"sh config.yaml", "util.py", false},
	} {
		g := NewWithT(t)
		digestWith := func(content string) []byte {
			dir := t.TempDir()
			for _, name := range []string{"main.py", "op/main.py", "run.sh", "config.yaml", c.edited} {
				g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
				g.Expect(os.WriteFile(filepath.Join(dir, name), nil, 0o600)).To(Succeed())
			}
			g.Expect(os.WriteFile(filepath.Join(dir, c.edited), []byte(content), 0o600)).To(Succeed())
			f := &subjectfile.File{}
			f.Dir, f.Command = dir, strings.Fields(c.command)
			files, err := ReadFiles(f)
			g.Expect(err).NotTo(HaveOccurred())
			return files.Digest
		}
		g.Expect(string(digestWith("one")) != string(digestWith("two"))).To(Equal(c.changes), "%+v", c)
	}
}

func TestAChangeToTheSubjectIsNoticedAndItsOwnLogIsNot(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	write := func(name, content string) {
		g.Expect(os.WriteFile(filepath.Join(dir, "new"), []byte(content), 0o600)).To(Succeed())
		g.Expect(os.Rename(filepath.Join(dir, "new"), filepath.Join(dir, name))).To(Succeed())
	}
	for _, changed := range []string{"main.sh", "config.yaml"} {
		for _, name := range []string{"main.sh", "config.yaml", "out.log"} {
			write(name, "one")
		}
		files, err := ReadFiles(&subjectfile.File{Dir: dir, Command: []string{"sh", "main.sh", "config.yaml", "out.log"}})
		g.Expect(err).NotTo(HaveOccurred())
		write("out.log", "two")
		g.Expect(files.Check()).To(BeZero())
		files.IgnoreWritten()
		write("out.log", "three")
		g.Expect(files.Check()).To(BeZero())
		write(changed, "one")
		g.Expect(files.Check()).NotTo(BeZero(), "the same content was written again")
		write(changed, "two")
		_, err = files.Check()
		g.Expect(err).To(MatchError(ContainSubstring(changed + " is not as it was")))
	}
}
