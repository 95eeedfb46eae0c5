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
		case begins && !full && f.idle() && harmless(part):
			s.summary.Lines++
			f.line++
		case bytes.Contains(part, []byte(`""auditID""`)): // a field of CSV
			f.write(bytes.ReplaceAll(part, []byte(`""`), []byte(`"`)))
		default:
			if f.write(part); begins && bytes.HasPrefix(part, []byte(`{"kind":"EventList"`)) { // as the webhook backend sends it
				s.summary.Lines = min(s.summary.Lines, before+1)
			}
		}
		if begins = !full; err != nil && !full {
			return err
		}
	}
}

// harmless rules out nearly every line of a server's own log without parsing it: it is one whole entry, and no rejected watch.
func harmless(line []byte) bool {
	has := func(text string) bool { return bytes.Contains(line, []byte(text)) }
	if !bytes.HasPrefix(line, []byte(`{"kind":"Event",`)) || !has(`"verb":"`) {
		return false
	} else if has(`watch"`) && (has(`"code":429`) || has("watch-reject") || !has(`"code":2`) && !has(`"stage":"RequestReceived"`)) {
		return false
	}
	// Validation is where most of the time goes, and gjson is three times as fast as encoding/json. But it recurses without limit.
	shallow := len(line) <= maxDepth || bytes.Count(line, []byte("{"))+bytes.Count(line, []byte("[")) <= maxDepth
	return shallow && gjson.ValidBytes(line) && gjson.GetBytes(line, "auditID").Exists()
}
