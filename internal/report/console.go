package report

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/telltale/telltale/internal/printable"
)

// The terminal's codes for text styles.
const (
	red    = "1;31"
	green  = "32"
	yellow = "33"
	dim    = "2"
)

// Console shows a run as it goes: a line for each requirement, each failure in full, and the verdict. On a terminal it
// keeps a status line below them. It is safe for concurrent use.
type Console struct {
	mu    sync.Mutex
	w     io.Writer
	width func() int // nil unless w is a terminal
	color bool

	total, done, bad int
	running          []string
	progress         string
	statusShown      bool
	finished         bool
	// terse hides routine lines on a terminal, where the status line shows the progress.
	terse bool
	pace  string
	// noted and told have the notes, and the causes of errors, that have been printed.
	noted, told map[string]bool
}

// NewConsole returns a Console that expects total results. It uses colour on a terminal, unless NO_COLOR is set.
func NewConsole(w io.Writer, total int) *Console {
	c := &Console{w: w, total: total, noted: map[string]bool{}, told: map[string]bool{}}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		c.color = os.Getenv("NO_COLOR") == ""
		c.width = func() int {
			if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return c
}

// Progress prints a step of the set-up, unless it repeats the last one.
func (c *Console) Progress(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text == c.progress {
		return
	}
	c.progress = text
	lines := printable.Lines(text)
	for i := range lines {
		lines[i] = c.paint(dim, lines[i])
	}
	c.print(lines...)
}

// Expect begins a new count of results.
func (c *Console) Expect(total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total, c.done = total, 0
}

// Brief makes a terminal stop showing lines for passes and pending results, which would scroll the failures out of sight.
func (c *Console) Brief() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.terse = c.width != nil
}

// Pace puts new counts, and the time that is left, on the status line.
func (c *Console) Pace(done, total int, left string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.done, c.total, c.pace = done, total, left
	c.print()
}

// Aside is like Progress, but prints only where there is no status line.
func (c *Console) Aside(text string) {
	if c.width == nil {
		c.Progress(text)
	}
}

// Busy is how many cases are running.
func (c *Console) Busy() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.running)
}

// Running adds a requirement to the status line.
func (c *Console) Running(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = append(c.running, id)
	c.print()
}

// Pending ends a case whose outcome is not known yet, with a line on why.
func (c *Console) Pending(id, why string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(id)
	if c.terse {
		c.print()
	} else {
		c.print(c.paint(yellow, "....") + " " + printable.Line(id+": "+why))
	}
}

// Postponed takes a case off the status line, with a line on why it has not ended.
func (c *Console) Postponed(id, why string) {
	c.Pending(id, why)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.done--
}

// Dismiss takes a case off the status line, and does not count it.
func (c *Console) Dismiss(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(id)
	c.done--
	c.print()
}

// Ended ends a case with lines of the caller's own, which must be printable.
func (c *Console) Ended(id string, lines ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(id)
	c.print(lines...)
}

func (c *Console) end(id string) {
	c.done++
	if i := slices.Index(c.running, id); i >= 0 {
		c.running = slices.Delete(c.running, i, i+1)
	}
}

// Result prints how a requirement ended, and those of its notes that were not printed before. One cause that stops
// many is shown once.
func (c *Console) Result(r Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(r.ID)
	c.show(r)
}

// Finding is like Result, for a result that does not end a running case.
func (c *Console) Finding(r Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.show(r)
}

func (c *Console) show(r Result) {
	if cause := cmp.Or(r.Cause, r.Message); r.Outcome == Error {
		if c.told[cause] {
			return
		}
		c.told[cause] = true
	}
	label, id := c.label(r.Outcome), printable.Line(r.ID)
	var lines []string
	switch r.Outcome {
	case Passed:
		if !c.terse || len(r.Notes) > 0 && !c.noted[r.Subject+"\x00"+r.Notes[0]] {
			lines = []string{label + " " + id + " " + c.paint(dim, fmt.Sprintf("(%.1fs)", r.Seconds))}
		}
	case Skipped:
		lines = []string{label + " " + id + ": " + r.reason()}
	case ExpectedFailure:
		lines = []string{label + " " + id + ": " + cmp.Or(brief(r.Expected), r.reason())}
	default:
		c.bad++
		lines = []string{label + " " + r.headline()}
		for _, line := range r.explanation() {
			lines = append(lines, "  "+line)
		}
	}
	for _, note := range r.Notes {
		if key := r.Subject + "\x00" + note; !c.noted[key] {
			c.noted[key] = true
			lines = append(lines, "  "+c.paint(yellow, "note")+"  "+printable.Line(printable.Cut(note, maxText)))
		}
	}
	c.print(lines...)
}

func (c *Console) label(o Outcome) string {
	switch {
	case o.Bad():
		return c.paint(red, o.label())
	case o == Passed:
		return c.paint(green, o.label())
	}
	return c.paint(yellow, o.label())
}

func (c *Console) paint(style, text string) string {
	if !c.color {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// print writes lines above the status line, in one write.
func (c *Console) print(lines ...string) {
	var b strings.Builder
	if c.statusShown {
		b.WriteString("\r\x1b[K")
	}
	for _, line := range lines {
		b.WriteString(line + "\n")
	}
	c.statusShown = c.width != nil && !c.finished && len(c.running) > 0
	if c.statusShown {
		b.WriteString(c.paint(dim, c.status()))
	}
	if b.Len() > 0 {
		_, _ = io.WriteString(c.w, b.String()) // a closed pipe must not change the verdict
	}
}

// status stays narrower than the terminal, because a line that wraps cannot be erased. No character takes more
// columns than bytes.
func (c *Console) status() string {
	text := fmt.Sprintf("[%d/%d", c.done, max(c.total, c.done))
	if c.pace != "" {
		text += ", " + c.pace
	}
	if c.bad > 0 {
		text += fmt.Sprintf(", %d failed", c.bad)
	}
	return printable.Cut(printable.Line(text+"] "+strings.Join(c.running, ", ")), max(c.width()-2, 0))
}
