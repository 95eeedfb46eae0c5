package analysis

import (
	"regexp"
	"strings"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// The most bytes of a log line that are quoted, and how many of them are its start if it is too long.
const (
	maxLogLine   = 300
	logLineStart = 60
)

var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// LogLine returns the first line of the subject's output that is about the record's Fault, if there is one. It prefers a line that quotes
// the reply.
func LogLine(r *record.Record) string {
	if r.Fault.Fired == 0 {
		return ""
	}
	signature := SignatureOf(r)
	tests := []func(string) bool{func(text string) bool { return signature.Shows(state.MaskIDsAndTimes(text)) }}
	if hits := r.Hits(); len(hits) > 0 && hits[0].Reply != "" {
		reply := spacedWords(hits[0].Reply)
		tests = append([]func(string) bool{func(text string) bool { return strings.Contains(spacedWords(text), reply) }}, tests...)
	}
	for _, isAbout := range tests {
		for _, p := range r.Processes {
			for _, line := range p.Output {
				if line.At >= r.Fault.Fired && isAbout(line.Text) {
					return shortenLogLine(strings.TrimSpace(line.Text), isAbout)
				}
			}
		}
	}
	return ""
}

// shortenLogLine keeps the start of a long line, and the field that is about the fault. Structured logs have that at their end.
func shortenLogLine(line string, isAbout func(string) bool) string {
	for _, field := range quotedText.FindAllStringIndex(line, -1) {
		if text := line[field[0]:field[1]]; len(line) > maxLogLine && field[0] > logLineStart && isAbout(text) {
			return printable.Cut(line, logLineStart) + " " + printable.Cut(text, maxLogLine)
		}
	}
	return printable.Cut(line, maxLogLine)
}
