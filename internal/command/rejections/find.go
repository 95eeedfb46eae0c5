package rejections

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// maxWrapping is how many objects, arrays and strings may be around an entry.
const maxWrapping = 32

// entryFragment matches text that looks like part of an audit entry.
var entryFragment = regexp.MustCompile(`(?i)audit_?id\\*"|audit\.k8s\.io|responseStatus|requestURI`)

// finder finds the audit entries in a JSON value, whatever wraps them.
type finder struct {
	scanner *Scanner
	report  func(line int, problem string)
	depth   int
}

// find counts the entries in a value that begins on a line, and reports whether there are any.
func (f finder) find(value gjson.Result, line int) (found bool) {
	if !strings.Contains(value.Raw, "udit") && !strings.Contains(value.Raw, "erb") && !strings.Contains(value.Raw, gkePayload) { // an entry has an auditID, a verb or GKE's payload
		return false
	}
	f.depth++
	if f.depth > maxWrapping {
		f.report(line, "nested too deeply to look for entries")
		return false
	} else if value.Type == gjson.String {
		return f.inString(value.Str, line)
	}
	e, isEntry := readGKEEntry(value)
	if !isEntry {
		e, isEntry = readEntry(value)
	}
	// A log store may have picked some fields out of an entry, and have the whole of it beside them.
	if !isEntry || e.missingField() != "" {
		at, partLine := 0, line
		for _, part := range value.ForEach {
			from := max(part.Index-value.Index, at)
			partLine, at = partLine+strings.Count(value.Raw[at:from], "\n"), from
			found = f.find(part, partLine) || found
		}
	}
	if isEntry && !found {
		problem := f.scanner.count(e)
		if problem != "" {
			f.report(line, problem)
		}
	}
	return found || isEntry
}

func (f finder) inString(text string, line int) bool {
	if !strings.Contains(text, "{") && !strings.Contains(text, `":`) {
		return false
	}
	before, first := f.scanner.summary.Lines, ""
	inner := framer{finder: f}
	inner.report = func(_ int, problem string) { first = cmp.Or(first, problem) }
	inner.write([]byte(text))
	inner.end()
	if first != "" && entryFragment.MatchString(text) { // other logs may share the export
		f.report(line, first)
	}
	return f.scanner.summary.Lines > before
}
