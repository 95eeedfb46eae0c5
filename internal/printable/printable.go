// Package printable makes text from a user or a subject safe to show: whatever a terminal or a CI runner would act on
// is written as a visible escape.
package printable

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ciCommand matches the start of what CI systems obey anywhere in a line: "##[" on GitHub, "##vso[" on Azure and "##teamcity[".
var ciCommand = regexp.MustCompile(`(##\w*)\[`)

// WithoutCommands returns JSON with the same meaning, in whose strings no CI system finds a command.
func WithoutCommands(document []byte) []byte {
	return ciCommand.ReplaceAll(document, []byte(`$1\u005b`))
}

// Line returns s as one line with no control characters, invalid UTF-8 or workflow commands.
func Line(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case r == '\t':
			b.WriteByte(' ')
		case unicode.IsGraphic(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
		s = s[size:]
	}
	// GitHub's runner also obeys "::" at the start of a line, after any indentation.
	line := ciCommand.ReplaceAllString(b.String(), `$1\[`)
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	return line
}

// Lines splits s at its line breaks and applies Line to each part.
func Lines(s string) []string {
	lines := strings.Split(strings.TrimRight(s, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = Line(strings.TrimSuffix(line, "\r"))
	}
	return lines
}

// Text is like Line but keeps line breaks.
func Text(s string) string {
	return strings.Join(Lines(s), "\n")
}

// Cut returns s if it has at most limit bytes, and otherwise as many whole characters as fit, followed by an ellipsis.
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for back := 1; back < utf8.UTFMax && limit > 0 && !utf8.RuneStart(s[limit]); back++ {
		limit--
	}
	return s[:limit] + "…"
}

// Count returns n with its noun, which takes an s unless n is 1.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// Slug makes text fit for an id, a folder's name and a command line.
func Slug(text string) string {
	slug := strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return strings.TrimRight(slug[:min(len(slug), 100)], "-")
}

// JSON encodes a value without the escaping of <, > and &, which makes it hard to read.
func JSON[T any](value T) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return JSON("cannot be encoded: " + err.Error())
	}
	return bytes.TrimSpace(b.Bytes())
}

var word = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\p{L}+|\d+`)

// Words splits a text or a name such as lastErrorTime into its words and numbers, in lower case.
func Words(text string) []string {
	words := word.FindAllString(acronym.ReplaceAllString(text, "$1 $2"), -1)
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	return words
}

var acronym = regexp.MustCompile(`(\p{Lu})(\p{Lu}\p{Ll})`)
