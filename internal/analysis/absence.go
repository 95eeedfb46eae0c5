package analysis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file decides whether the subject needs a given object that is missing, and whether it says that it waits for it.

var (
	waitWords = regexp.MustCompile(`\b(a?wait(s|ing)?|pending)\b`)
	lackWords = regexp.MustCompile(waitWords.String() + `|\b(missing|absent|not found|not exist|no such|404)\b`)
)

// signatureOfMissing returns the words by which a text can refer to a missing object: its kind and its name. The name is left out if
// an object of another kind in the workload has it too.
func signatureOfMissing(r *record.Record) FaultSignature {
	missing := r.Fault.Object
	plural, _, _ := strings.Cut(missing.Resource, ".")
	e := FaultSignature{kinds: append(phrases(missing.Kind), phrases(plural)...)}
	if !slices.ContainsFunc(slices.Concat(r.Given, r.Applied), func(other record.Ref) bool { return other.Name == missing.Name && other.Kind != missing.Kind }) {
		e.names = phrases(missing.Name)
	}
	return e
}

// namesMissing reports whether a field says which object the subject is waiting for. If a clean run shows the same text, the text
// must also have a word such as "waiting" or "not found".
func (b *Baseline) namesMissing(f state.Field, e FaultSignature) bool {
	text := f.Value
	if m := conditionPath.FindStringSubmatch(f.Path); m != nil && m[3] != "type" {
		text = m[2] + " " + text
	} else if strings.HasPrefix(f.Path, "Event ") {
		text = f.Path + " " + text
	}
	kind, name, words := hasPhrase(text, e.kinds), hasPhrase(text, e.names), spacedWords(text)
	// A name that is only a part of some key or id says nothing.
	speaks := text != f.Value || state.IsSentence(text) || lackWords.MatchString(spacedWords(f.Path+" "+text)) || failureWords.MatchString(spacedWords(f.Path+" "+text))
	return f.Text && speaks && (b.isUnusual(f, e) && (kind || name) || kind && (waitWords.MatchString(words) || name && lackWords.MatchString(words)))
}

// SaidElsewhere reports whether, by a moment, the status of some other object says what is missing.
func (b *Baseline) SaidElsewhere(r *record.Record, at record.Time) bool {
	e := SignatureOf(r)
	for _, v := range r.Latest(at) {
		if !v.Gone && v.At > r.Fault.Fired && slices.ContainsFunc(state.Status(v.Object()), func(f state.Field) bool { return b.isUnusual(f, e) && e.Shows(f.Value) }) {
			return true
		}
	}
	return false
}

// DependsOnMissing reports whether the workload's objects need the missing object, as opposed to the subject needing it for its own
// set-up. They do if one of them mentions its name, or if the subject asks for it by name while it handles them.
func (b *Baseline) DependsOnMissing(r *record.Record) bool {
	missing, name := r.Fault.Object, string(printable.JSON(r.Fault.Object.Name))
	return slices.ContainsFunc(r.Requests, func(request record.Request) bool { return request.Names(missing) && !b.Own.Has(request) }) ||
		slices.ContainsFunc(r.Versions, func(v record.Version) bool {
			if !r.IsApplied(v.UID) && !r.IsGiven(v.UID) || v.Kind == missing.Kind && v.Name == missing.Name {
				return false
			}
			return strings.Contains(string(printable.JSON(v.Content["spec"])), name) || hasPhrase(string(printable.JSON(v.Content["status"])), phrases(missing.Name))
		})
}
