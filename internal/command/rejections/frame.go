package rejections

import (
	"regexp"
	"slices"
	"unicode"

	"github.com/tidwall/gjson"
)

const (
	// maxValue is the most text that is held. It is far more than a watch's entry needs, since that has no body.
	maxValue = 16 << 20
	maxDepth = 10000 // levels of JSON, as in encoding/json
	// minValue is shorter than any entry, in bytes.
	minValue = 32

	notJSON     = "not one complete JSON object"
	halfWritten = notJSON + ": it is half-written, and the whole entries in it or after it were read"
	notAudit    = "JSON, but not an audit entry"
	tooLong     = "longer than 16 MiB"
)

var beginsAsJSON = regexp.MustCompile(`^[\[{][\[{\s]*"`)

// framer finds JSON objects, arrays and strings in any text. A decoder cannot do that: the values may have other text between them, be
// cut off, or be too large to hold. From a value that is cut off or too large, it takes the complete values inside.
type framer struct {
	finder
	line int
	// held is the text since the outermost unfinished value began. open are the unfinished values, and closed are the complete
	// values directly inside them.
	held         []byte
	open, closed []textRange
	// spilled counts the values around the open ones that were too large.
	spilled           int
	inString, escaped bool
	// last is the last byte that is no space and not inside a string, and lastInString the one before a closing quote.
	last, lastInString byte
	// lineProblem is reported at the end of the line, unless lineHasEntry: any text is allowed beside an entry.
	lineProblem  string
	lineHasEntry bool
}

// textRange is a part of the held text, and the line on which it begins.
type textRange struct{ from, to, line int }

func (f *framer) idle() bool { return len(f.open)+f.spilled == 0 }

func (f *framer) write(text []byte) {
	for _, c := range text {
		if len(f.held) >= maxValue {
			f.spill()
		}
		switch {
		case c == '\n':
			f.endLine()
		case !f.inString:
			f.outside(c)
		case c == '"' && !f.escaped:
			f.inString, f.last, f.lastInString = false, c, f.held[len(f.held)-1]
			f.close(c)
		default:
			f.held, f.escaped = append(f.held, c), c == '\\' && !f.escaped
		}
	}
}

func (f *framer) outside(c byte) {
	if f.last == '"' && f.lastInString == '{' && unicode.IsLetter(rune(c)) {
		// That quote did not end a string: a server that died inside one has begun its next entry.
		f.abandon()
		f.write([]byte{'{', '"', c})
		return
	}
	switch c {
	case '{', '[', '"':
		if c != '"' && !f.idle() && f.last != ':' && f.last != ',' && f.last != '[' || len(f.open) > maxDepth {
			f.abandon()
		}
		f.open = append(f.open, textRange{from: len(f.held), line: f.line})
		f.held, f.inString = append(f.held, c), c == '"'
	case '}', ']':
		f.close(c)
	case ' ', '\t', '\r':
		f.hold(c)
		return
	default:
		f.hold(c)
		if c == 0 { // a file system fills lost data with zeros
			f.report(f.line, halfWritten)
		} else if f.idle() && c != ',' {
			f.lineProblem = notJSON
		}
	}
	f.last = c
}

func (f *framer) hold(c byte) {
	if len(f.open) > 0 {
		f.held = append(f.held, c)
	}
}

func (f *framer) close(c byte) {
	if len(f.open) == 0 {
		if f.spilled > 0 {
			f.spilled--
		} else if c == '}' {
			f.report(f.line, halfWritten)
		}
		return
	}
	f.held = append(f.held, c)
	value := f.open[len(f.open)-1]
	value.to, f.open = len(f.held), f.open[:len(f.open)-1]
	for len(f.closed) > 0 && f.closed[len(f.closed)-1].from > value.from {
		f.closed = f.closed[:len(f.closed)-1]
	}
	if len(f.open) == 0 {
		f.take(value, f.spilled == 0)
		f.held = f.held[:0]
	} else if value.to-value.from >= minValue {
		f.closed = append(f.closed, value)
	}
}

// take looks for entries in a value. A top-level value (alone) without any is a problem.
func (f *framer) take(value textRange, alone bool) {
	text := f.held[value.from:value.to]
	switch {
	case !gjson.ValidBytes(text):
		f.lineProblem = notJSON
		if entryFragment.Match(text) {
			f.report(value.line, notJSON)
		}
	case f.find(gjson.ParseBytes(text), value.line):
		f.lineHasEntry = true
	case alone && f.lineProblem == "":
		f.lineProblem = notAudit
	}
}

// abandon gives up on the unfinished values, and takes the complete ones inside them.
func (f *framer) abandon() {
	if f.spilled > 0 {
		f.report(f.line, halfWritten)
	} else if len(f.open) > 0 && beginsAsJSON.Match(f.held) {
		f.report(f.open[0].line, halfWritten)
	} else if len(f.open) > 0 && f.open[0].line < f.line {
		f.report(f.open[0].line, notJSON)
	} else if len(f.open) > 0 {
		f.lineProblem = notJSON
	}
	for _, value := range f.closed {
		f.take(value, false)
	}
	f.held, f.open, f.closed = f.held[:0], f.open[:0], f.closed[:0]
	f.spilled, f.inString, f.escaped, f.last = 0, false, false, 0
}

// spill makes room: it lets go of the values that began in the older half of what is held, and takes their parts.
func (f *framer) spill() {
	n, from := len(f.open), len(f.held)
	if i := slices.IndexFunc(f.open, func(s textRange) bool { return s.from > maxValue/2 }); i >= 0 {
		n, from = i, f.open[i].from
	}
	for _, value := range f.open[:n] {
		if head := f.held[value.from:][:1024]; head[0] == '"' || head[0] == '{' && gjson.GetBytes(head, "auditID").Exists() {
			f.report(value.line, tooLong)
		}
	}
	if f.inString && n == len(f.open) { // its rest is read as if it were a new one
		f.held, n, from = append(f.held, '"'), n-1, len(f.held)
		f.open[n].from = from
	}
	for len(f.closed) > 0 && f.closed[0].from < from {
		f.take(f.closed[0], false)
		f.closed = f.closed[1:]
	}
	f.held, f.open, f.spilled = slices.Delete(f.held, 0, from), slices.Delete(f.open, 0, n), f.spilled+n
	for _, values := range [][]textRange{f.open, f.closed} {
		for i := range values {
			values[i].from, values[i].to = values[i].from-from, values[i].to-from
		}
	}
}

func (f *framer) endLine() {
	if f.inString {
		f.abandon()
	}
	f.hold('\n')
	if f.idle() {
		if f.lineProblem != "" && !f.lineHasEntry {
			f.report(f.line, f.lineProblem)
		}
		f.lineProblem, f.lineHasEntry, f.last = "", false, 0
	}
	f.line++
}

func (f *framer) end() {
	f.abandon()
	f.endLine()
}
