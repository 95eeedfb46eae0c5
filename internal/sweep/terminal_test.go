package sweep

import (
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
)

// shownOn sweeps a silent controller with its output going to one end of a pair, and returns what arrives at the other.
func shownOn(t *testing.T, open func() (reader, writer *os.File, err error)) string {
	g, o := NewWithT(t), toyOptions(t, "silent", "within: {tell: 3s}", refusedCreate, "*-configmaps.killed", "*-configmaps.lost-reply")
	reader, writer, err := open()
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = reader.Close() }()
	shown := make(chan []byte, 1)
	go func() {
		data, _ := io.ReadAll(reader) // a terminal's end is an error
		shown <- data
	}()
	status, err := Run(t.Context(), nil, o, writer)
	g.Expect(writer.Close()).To(Succeed())
	g.Expect(status, err).To(Equal(report.ExitFailed))
	return string(<-shown)
}

// story is the plan, the time left, the finding while there are trials still to run, and the table.
const story = `(?s)the plan: \d+ trials.* 3 to run here.*about \d+\D+ left.*FAIL toy/tells.create.create-configmaps.*pin: .*` +
	`toy/create.create-configmaps.(killed|lost-reply).*\nSTATE +FINDING +TRIALS +SEEN\r?\nnew +toy/tells.create.create-configmaps +1 .*\nnonconformant: `

func TestAPipeGetsPlainLines(t *testing.T) {
	shown := shownOn(t, os.Pipe)
	NewWithT(t).Expect(shown).To(And(MatchRegexp(story), ContainSubstring("\nPASS toy/create.create-configmaps.killed"), Not(MatchRegexp("[\r\x1b]"))))
}

func TestATerminalGetsAStatusLineInPlaceOfPasses(t *testing.T) {
	g := NewWithT(t)
	shown := shownOn(t, func() (*os.File, *os.File, error) {
		reader, writer, err := pty.Open()
		if err == nil {
			err = pty.Setsize(writer, &pty.Winsize{Cols: 100, Rows: 30})
		}
		return reader, writer, err
	})
	shown = regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(shown, "")
	g.Expect(shown).To(And(MatchRegexp(story), Not(ContainSubstring("PASS toy/create."))))
	for _, erased := range regexp.MustCompile("[^\r\n]*\r\x1b\\[K").FindAllString(shown, -1) {
		g.Expect(strings.TrimSuffix(erased, "\r\x1b[K")).To(MatchRegexp(`^.{1,99}$`))
	}
	g.Expect(regexp.MustCompile("[^\n]*\r\x1b\\[K").ReplaceAllString(shown, "")).NotTo(MatchRegexp(`\[\d+/\d+`), "a status line is left")
}
