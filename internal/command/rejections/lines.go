package rejections

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/tidwall/gjson"
)

// lines reads a log line by line. It skips comments, handles ordinary entries itself, and gives the rest to the framer.
// It returns the error that ended the reading, which is io.EOF at the end of the log.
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
		case begins && !full && f.idle() && isPlainEntry(part):
			if cannotBeRejection(part) {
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

// isPlainEntry reports whether a line is one whole entry as a server writes it, which needs no framer.
func isPlainEntry(line []byte) bool {
	if !bytes.HasPrefix(line, []byte(`{"kind":"Event","apiVersion":"audit.k8s.io/`)) ||
		!bytes.Contains(line, []byte(`auditID":"`)) || !bytes.Contains(line, []byte(`verb":"`)) {
		return false
	}
	// Validation is where most of the time goes, and gjson is three times as fast as encoding/json. But it recurses without limit.
	shallow := len(line) <= maxDepth || bytes.Count(line, []byte("{"))+bytes.Count(line, []byte("[")) <= maxDepth
	return shallow && gjson.ValidBytes(line)
}

// cannotBeRejection reports, without parsing, that a plain entry is not a rejected watch. That is true of nearly all.
func cannotBeRejection(line []byte) bool {
	has := func(text string) bool { return bytes.Contains(line, []byte(text)) }
	return !has(`watch"`) || !has(`code":429`) && !has("watch-reject") && (has(`code":2`) || has(`stage":"RequestReceived"`))
}
