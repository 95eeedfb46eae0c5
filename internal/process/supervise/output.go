package supervise

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	defaultKeep = 1 << 20
	// chunkCost is what a chunk takes besides its text, so that writing a byte at a time cannot exhaust memory.
	chunkCost = 48
	tailLines = 12
	tailBytes = 2000
)

// Line is a piece of output, and when it arrived.
type Line struct {
	Time time.Time
	Text string
}

// Output holds the newest output of a program.
type Output struct {
	mu                sync.Mutex
	chunks            []Line
	keep, kept, total int
}

func newOutput(keep int) *Output {
	if keep == 0 {
		keep = defaultKeep
	}
	return &Output{keep: keep}
}

func (o *Output) add(data []byte) (total int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.chunks = append(o.chunks, Line{Time: time.Now(), Text: string(data)})
	o.kept += len(data) + chunkCost
	o.total += len(data) + chunkCost
	for o.kept > o.keep && len(o.chunks) > 1 {
		o.kept -= len(o.chunks[0].Text) + chunkCost
		o.chunks[0] = Line{}
		o.chunks = o.chunks[1:]
	}
	return o.total
}

// newest returns the chunks that hold the last size bytes.
func (o *Output) newest(size int) []Line {
	o.mu.Lock()
	defer o.mu.Unlock()
	first := len(o.chunks)
	for first > 0 && size > 0 {
		first--
		size -= len(o.chunks[first].Text)
	}
	return slices.Clone(o.chunks[first:])
}

func join(chunks []Line) string {
	var text strings.Builder
	for _, chunk := range chunks {
		text.WriteString(chunk.Text)
	}
	return text.String()
}

// String returns all that is kept.
func (o *Output) String() string { return join(o.newest(o.keep)) }

// All returns all the lines that are kept.
func (o *Output) All() []Line { return o.Lines(o.keep) }

// Lines returns the lines in about the last size bytes.
func (o *Output) Lines(size int) []Line {
	var lines []Line
	var open strings.Builder
	var last time.Time
	for _, chunk := range o.newest(size) {
		last = chunk.Time
		for piece := range strings.Lines(chunk.Text) {
			open.WriteString(piece)
			if strings.HasSuffix(piece, "\n") {
				lines = append(lines, Line{Time: last, Text: strings.TrimRight(open.String(), "\r\n")})
				open.Reset()
			}
		}
	}
	if open.Len() > 0 {
		lines = append(lines, Line{Time: last, Text: open.String()})
	}
	return lines
}

// DescribeTail returns the end of the output, as text to append to a sentence about the program. It is cut only between lines,
// because half a secret cannot be recognised and redacted.
func (o *Output) DescribeTail() string {
	lines := o.Lines(4 * tailBytes)
	var tail []string
	for i, size := len(lines)-1, 0; i >= 0 && len(tail) < tailLines && size < tailBytes; i-- {
		if text := cutLine(lines[i].Text); strings.TrimSpace(text) != "" {
			tail, size = append(tail, text), size+len(text)
		}
	}
	if len(tail) == 0 {
		return "; it wrote no output"
	}
	slices.Reverse(tail)
	return o.fatalLines(tail) + "; its output ends:\n    " + strings.Join(tail, "\n    ")
}

// fatalLine matches the line with which a Go program says why it ends. The stack that follows can be far longer than a tail.
var fatalLine = regexp.MustCompile(`^(panic: |fatal error: |F\d{4} |\{"level":"(fatal|panic)")`)

// fatalLines returns the lines that say why a program ended, as text to append to a sentence, unless the tail has them. It takes the
// last two such lines, because a logger that panics writes the error only in the line before the panic.
func (o *Output) fatalLines(tail []string) (text string) {
	fatal := slices.DeleteFunc(o.Lines(defaultKeep), func(line Line) bool { return !fatalLine.MatchString(line.Text) })
	for _, line := range fatal[max(len(fatal)-2, 0):] {
		if said := cutLine(line.Text); !slices.Contains(tail, said) {
			text += "; it said: " + said
		}
	}
	return text
}

func cutLine(text string) string {
	if len(text) <= 2*tailBytes {
		return text
	}
	return text[:max(strings.LastIndexByte(text[:tailBytes], ' '), 0)] + " (a long line, cut)"
}
