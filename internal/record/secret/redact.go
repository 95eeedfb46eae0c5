// Package secret finds secrets in text, also in their usual encodings, reports where they are, and replaces them with placeholders.
package secret

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// Redacted stands where a secret was. One that has a name gets the mark [REDACTED:name].
const Redacted = markStart + "]"

const (
	markStart = "[REDACTED"
	// minHidden is the length below which a value is part of too many ordinary words to be removed.
	minHidden = 4
)

// Redactor takes secrets out of text: the values that it was given, and whatever looks like a credential. The zero
// value works, and it is safe for concurrent use.
type Redactor struct {
	// IsPublic, if set, reports whether a value has a meaning of its own in the run, as an object's name or the word Failed does.
	// Such a value is hidden only after a label, as in password=Failed, so that redaction changes no verdict and no id.
	IsPublic func(value string) bool

	mu sync.RWMutex
	// readable has the forms that are words or names, and not random. They are hidden only as whole words, and never in an identifier.
	readable map[string]bool
	// names maps each value to its name, if it has one. forms does the same for each encoding of a value.
	names, forms map[string]string
	// guessed has the names of values that merely look like credentials, and plain those of credentials that are ordinary words.
	guessed, plain map[string]bool
	// words caches the redacted form of short texts, until another value is added.
	words map[string]string
}

// Add registers a value to remove, as it is and in its usual encodings. Values under four bytes are ignored.
func (r *Redactor) Add(value string) { r.Name("", value) }

// Name is Add for a value that Find is to report. A value keeps its first name.
func (r *Redactor) Name(name, value string) { r.register(name, value, false) }

func (r *Redactor) register(name, value string, readable bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old, known := r.names[value]
	if len(strings.TrimSpace(value)) < minHidden || known && (old != "" || name == "") || r.IsPublic != nil && r.IsPublic(value) {
		return
	}
	if r.forms == nil {
		r.names, r.forms, r.readable = map[string]string{}, map[string]string{}, map[string]bool{}
	}
	r.names[value], r.readable[value], r.words = name, readable, nil
	for _, form := range forms(value) {
		r.forms[form] = cmp.Or(r.forms[form], name)
	}
}

// String returns s without secrets.
func (r *Redactor) String(s string) string {
	marked, _ := r.mark(s, false)
	return redactPatterns(marked)
}

// Identifier is String for the name of an object or the path of a call, from which ids are made.
func (r *Redactor) Identifier(s string) string {
	marked, _ := r.mark(s, true)
	return redactPatterns(marked)
}

// word is String with a cache. It is for the keys and values of JSON, where short texts repeat often.
func (r *Redactor) word(s string) string {
	const longest, most = 256, 10_000
	r.mu.Lock()
	if r.words == nil || len(r.words) >= most {
		r.words = map[string]string{}
	}
	words := r.words // which is dropped if a value is added meanwhile
	clean, known := words[s]
	r.mu.Unlock()
	if known {
		return clean
	}
	clean = r.String(s)
	if len(s) <= longest {
		r.mu.Lock()
		defer r.mu.Unlock()
		words[s] = clean
	}
	return clean
}

// Lines returns a String for the lines of one log, in order, over which a private key may be spread.
func (r *Redactor) Lines() func(line string) string {
	var key keyTracker
	return func(line string) string {
		if key.inside(line) {
			return Redacted
		}
		return r.String(line)
	}
}

// Find returns the first place of each named secret that text holds, by name.
func (r *Redactor) Find(text string) (found []record.Sighting) {
	marked, places := r.mark(text, false)
	for _, name := range slices.Sorted(maps.Keys(places)) {
		place, doubtful := r.surestPlace(marked, name, places[name])
		before, after := marked[:place], marked[place:]
		after, _, _ = strings.Cut(after, "\n")
		before = redactPatterns(before[strings.LastIndex(before, "\n")+1:])
		excerpt := strings.ToValidUTF8(before[max(len(before)-200, 0):], "") + printable.Cut(redactPatterns(after), 150)
		found = append(found, record.Sighting{Secret: name, Excerpt: excerpt, Doubtful: doubtful})
	}
	return found
}

// mark replaces the registered values, and says where the first mark for each name is. It finds every match before it
// replaces any, so that one secret that overlaps another hides neither.
func (r *Redactor) mark(s string, identifier bool) (marked string, places map[string]int) {
	type span struct {
		start, end int
		name       string
	}
	var spans []span
	r.mu.RLock()
	for form, name := range r.forms {
		for from := 0; ; from++ {
			i := strings.Index(s[from:], form)
			if i < 0 {
				break
			}
			from += i
			if !r.readable[form] || !identifier && isWholeWord(s, from, from+len(form)) {
				spans = append(spans, span{from, from + len(form), name})
			}
		}
	}
	r.mu.RUnlock()
	if len(spans) == 0 {
		return s, nil
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end, cmp.Compare(a.name, b.name)) })
	var b strings.Builder
	places = map[string]int{}
	done, place := 0, 0
	for _, m := range spans {
		if m.start >= done {
			b.WriteString(s[done:m.start])
			place = b.Len()
			b.WriteString(strings.TrimSuffix(markStart+":"+m.name, ":") + "]")
		}
		if _, known := places[m.name]; !known && m.name != "" {
			places[m.name] = place
		}
		done = max(done, m.end)
	}
	return b.String() + s[done:], places
}

// isWholeWord reports whether s[start:end] has no letter on either side. The n of an escape such as \n does not count as a letter.
func isWholeWord(s string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:start])
	after, _ := utf8.DecodeRuneInString(s[end:])
	return (!unicode.IsLetter(before) || start >= 2 && s[start-2] == '\\') && !unicode.IsLetter(after)
}
