package audit_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/telltale/telltale/harness/audit"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still choose another
	goleak.VerifyTestMain(m)
}

func line(id, stage, more string) string {
	return fmt.Sprintf(`{"auditID":%q,"stage":%q,"verb":"watch","user":{"username":"alice"}%s}`+"\n", id, stage, more)
}

// growing is a log file and its reader.
type growing struct {
	Gomega
	*audit.Log
	path string
}

func newGrowing(g Gomega, dir, content string, open func(string) (*audit.Log, error)) growing {
	path := filepath.Join(dir, "audit.log")
	g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	log, err := open(path)
	g.Expect(err).NotTo(HaveOccurred())
	return growing{g, log, path}
}

func (l growing) write(text string) {
	file, err := os.OpenFile(l.path, os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o600)
	l.Expect(err).NotTo(HaveOccurred())
	_, err = file.WriteString(text)
	l.Expect([]error{err, file.Close()}).To(HaveEach(Succeed()))
}

func (l growing) ids() []string {
	entries, err := l.Entries()
	l.Expect(err).NotTo(HaveOccurred())
	ids := []string{}
	for _, entry := range entries {
		ids = append(ids, string(entry.AuditID))
	}
	return ids
}

// However the writes are cut, and whenever the file is read or rotated, each whole line is read once and in order.
func TestEveryLineIsReadOnce(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		l := newGrowing(NewWithT(t), dir, "", audit.Open)
		defer func() { _ = l.Close() }()
		want, damaged := []string{}, 0
		for i := range rapid.IntRange(0, 20).Draw(t, "lines") {
			id := fmt.Sprint("id-", i)
			size := rapid.SampledFrom([]int{0, 10, 70_000}).Draw(t, "size")
			text := line(id, "ResponseComplete", fmt.Sprintf(`,"requestURI":%q`, strings.Repeat("€", size)))
			if rapid.Bool().Draw(t, "crlf") {
				text = strings.TrimSuffix(text, "\n") + "\r\n"
			}
			cut := rapid.IntRange(0, len(text)-1).Draw(t, "cut")
			l.write(text[:cut])
			if rapid.Bool().Draw(t, "read a half line") {
				l.Expect(l.ids()).To(Equal(want))
			}
			l.write(text[cut:])
			want = append(want, id)
			switch rapid.SampledFrom([]string{"", "", "rotate", "truncate", "garbage", "blank"}).Draw(t, "then") {
			case "rotate":
				l.Expect(os.Rename(l.path, l.path+".old")).To(Succeed())
				l.write("")
				l.Expect(l.ids()).To(Equal(want))
			case "truncate":
				l.Expect(l.ids()).To(Equal(want))
				l.Expect(os.Truncate(l.path, 0)).To(Succeed())
				l.Expect(l.ids()).To(Equal(want))
			case "garbage":
				l.write("{\"auditID\":\n")
				damaged++
			case "blank":
				l.write("\n")
			}
		}
		l.Expect(l.ids()).To(Equal(want))
		l.Expect(l.Damaged()).To(Equal(damaged))
	})
}

func TestLinesOfMegabytesAreReadAndEndlessOnesPassedOver(t *testing.T) {
	long := func(id string, size int) string {
		return line(id, "ResponseComplete", `,"requestURI":"`+strings.Repeat("x", size)+`"`)
	}
	l := newGrowing(NewWithT(t), t.TempDir(), "\ufeff"+long("big", 8<<20)+long("endless", 65<<20)+long("small", 1), audit.Open)
	defer func() { _ = l.Close() }()
	l.Expect(l.ids()).To(Equal([]string{"big", "small"}))
	l.Expect(l.Damaged()).To(Equal(1))
}

func TestTailBeginsAtTheNextWholeLine(t *testing.T) {
	half := line("half", "ResponseComplete", "")
	l := newGrowing(NewWithT(t), t.TempDir(), line("old", "ResponseComplete", "")+half[:20], audit.Tail)
	defer func() { _ = l.Close() }()
	l.write(half[20:] + line("new", "ResponseComplete", ""))
	l.Expect(l.ids()).To(Equal([]string{"new"}))
	l.Expect(l.Damaged()).To(BeZero())
}

func TestFindWaitsForTheLastStage(t *testing.T) {
	l := newGrowing(NewWithT(t), t.TempDir(), line("a", "RequestReceived", "")+line("b", "ResponseComplete", ""), audit.Open)
	defer func() { _ = l.Close() }()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	stages, err := l.Find(ended, "a")
	l.Expect(err).To(MatchError(context.Canceled))
	l.Expect(stages).To(HaveLen(1))

	l.write(line("a", "ResponseComplete", ""))
	l.Expect(l.Find(t.Context(), "a")).To(HaveLen(2))
}

func FuzzLog(f *testing.F) {
	f.Add(line("a", "ResponseComplete", `,"objectRef":{"resource":"pods"},"responseStatus":{"code":429}`))
	f.Add("{}\n\x00\n[")
	f.Fuzz(func(t *testing.T, content string) {
		l := newGrowing(NewWithT(t), t.TempDir(), content+"\n"+line("last", "ResponseComplete", ""), audit.Open)
		defer func() { _ = l.Close() }()
		ids := l.ids()
		l.Expect(ids[len(ids)-1]).To(Equal("last"))
		l.Expect(len(ids) + l.Damaged()).To(BeNumerically("<=", strings.Count(content, "\n")+2))
	})
}
