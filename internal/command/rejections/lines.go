package rejections

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/tidwall/gjson"
)

// lines gives a text to a framer, less its comments and the lines that a server writes most of. It returns what has ended the text.
func (s *Scanner) lines(text *bufio.Reader, f *framer) error {
	for begins, comment := true, false; ; {
		part, err := text.ReadSlice('\n')
		full := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !full && !errors.Is(err, io.EOF) {
			f.report = func(int, string) {} // the caller reports the cause
		}
		if begins {
			part = bytes.TrimLeft(bytes.TrimPrefix(part, []byte("\uFEFF")), " \t") // joined files have a mark in the middle
			comment = bytes.HasPrefix(part, []byte("#")) || bytes.HasPrefix(part, []byte("//"))
		}
		switch before := s.summary.Lines; {
		case comment && full:
		case comment:
			f.endLine()
		case begins && !full && f.idle() && plain(part):
			if harmless(part) {
				s.summary.Lines++
			} else if !f.find(gjson.ParseBytes(part), f.line) {
				f.report(f.line, notAudit)
			}
			f.line++
		case bytes.Contains(part, []byte(`""auditID""`)): // a field of CSV
			f.write(bytes.ReplaceAll(part, []byte(`""`), []byte(`"`)))
		default:
			f.write(part)
			if begins && bytes.HasPrefix(part, []byte(`{"kind":"EventList"`)) { // as the webhook backend sends it
				s.summary.Lines = min(s.summary.Lines, before+1)
			}
		}
		begins = !full
		if err != nil && !full {
			return err
		}
	}
}

// plain reports whether a line is one whole entry as a server writes it, which needs no framer.
func plain(line []byte) bool {
	if !bytes.HasPrefix(line, []byte(`{"kind":"Event","apiVersion":"audit.k8s.io/`)) ||
		!bytes.Contains(line, []byte(`auditID":"`)) || !bytes.Contains(line, []byte(`verb":"`)) {
		return false
	}
	// Validation is where most of the time goes, and gjson is three times as fast as encoding/json. But it recurses without limit.
	shallow := len(line) <= maxDepth || bytes.Count(line, []byte("{"))+bytes.Count(line, []byte("[")) <= maxDepth
	return shallow && gjson.ValidBytes(line)
}

// harmless rules out nearly every plain line without parsing it: it is no rejected watch.
func harmless(line []byte) bool {
	has := func(text string) bool { return bytes.Contains(line, []byte(text)) }
	return !has(`watch"`) || !has(`code":429`) && !has("watch-reject") && (has(`code":2`) || has(`stage":"RequestReceived"`))
}
