// Package rejections reads Kubernetes audit logs and says which watches were rejected, why, for which resources and
// clients, and when. It streams, and its memory does not grow with the log.
package rejections

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	readSize = 256 << 10
	// maxDamage is how many damaged lines are listed; all are counted.
	maxDamage = 20
)

// Scanner adds up any number of logs. The zero value works.
type Scanner struct {
	summary Summary
	tally   tally
	// undecided is the field that was missing from the last entry that could not be judged.
	undecided string
	// gkeWrites counts the entries that GKE logs by default.
	gkeWrites int
}

// Scan reads one log or export, plain or gzip. Damage, even a truncated gzip stream, is noted
// in the summary under name; an error means that r could not be read or that ctx ended.
func (s *Scanner) Scan(ctx context.Context, name string, r io.Reader) error {
	s.summary.Files++
	source := &contextReader{ctx: ctx, r: r}
	buffered := bufio.NewReader(source)
	r = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(bufio.NewReaderSize(buffered, readSize))
		if err != nil {
			return s.handleReadError(name, 1, source, err)
		}
		r = unzipped
	}
	text := transform.NewReader(bufio.NewReaderSize(r, readSize), unicode.BOMOverride(transform.Nop))
	damaged := 0
	f := &framer{line: 1, finder: finder{scanner: s, report: func(line int, problem string) {
		if line != damaged {
			damaged = line
			s.damage(name, line, problem)
		}
	}}}
	lines, writes := s.summary.Lines, s.gkeWrites
	line, err := s.read(bufio.NewReaderSize(text, readSize), f)
	if s.gkeWrites > writes && s.gkeWrites-writes == s.summary.Lines-lines {
		s.summary.WithoutReads = append(s.summary.WithoutReads, name)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return s.handleReadError(name, line, source, err)
}

// read reads a table or any other text. It returns the error that ended the reading, and its line.
func (s *Scanner) read(text *bufio.Reader, f *framer) (line int, err error) {
	if separator := tableSeparator(text); separator != 0 {
		return readTable(text, separator, f.finder)
	}
	err = s.lines(text, f)
	line = f.line
	f.end()
	return line, err
}

// handleReadError returns an error if the source could not be read. Content that cannot be decompressed is noted as damage.
func (s *Scanner) handleReadError(name string, number int, source *contextReader, err error) error {
	if source.err != nil {
		return fmt.Errorf("reading %s: %w", name, source.err)
	}
	s.damage(name, number, "the compressed data is cut off or corrupt, so the rest is lost: "+err.Error())
	return nil
}

func (s *Scanner) damage(name string, number int, problem string) {
	s.summary.Damaged++
	if len(s.summary.Damage) < maxDamage {
		s.summary.Damage = append(s.summary.Damage, Damage{name, number, problem})
	}
}

// contextReader stops when its context ends, and remembers why it stopped.
type contextReader struct {
	ctx context.Context
	r   io.Reader
	err error
}

func (w *contextReader) Read(p []byte) (int, error) {
	if w.err == nil {
		w.err = w.ctx.Err()
	}
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.r.Read(p)
	if !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}
