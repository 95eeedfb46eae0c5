package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file decides whether the subject needs a given object that is missing, and whether it says that it waits for it.

var (
	waitWords = regexp.MustCompile(`\b(a?wait(s|ing)?|pending)\b`)
	lackWords = regexp.MustCompile(waitWords.String() + `|\b(missing|absent|not found|not exist|no such|404)\b`)
)

// absence is the echo of a missing object. A name that another object of the workload has too says nothing.
func absence(r *record.Record) echo {
	missing := r.Trial.Object
	plural, _, _ := strings.Cut(missing.Resource, ".")
	e := echo{kinds: append(phrases(missing.Kind), phrases(plural)...)}
	if !slices.ContainsFunc(slices.Concat(r.Given, r.Applied), func(other record.Ref) bool { return other.Name == missing.Name && other.Kind != missing.Kind }) {
		e.names = phrases(missing.Name)
	}
	return e
}

// awaits reports whether a field says what the subject is waiting for. What a clean run says too, on its way, must be plainer.
func (b *Baseline) awaits(f state.Field, e echo) bool {
	text := f.Value
	if m := conditionPath.FindStringSubmatch(f.Path); m != nil && m[3] != "type" {
		text = m[2] + " " + text
	} else if strings.HasPrefix(f.Path, "Event ") {
		text = f.Path + " " + text
	}
	kind, name, words := in(text, e.kinds), in(text, e.names), spaced(text)
	return f.Text && (b.news(f, e) && (kind || name) || kind && (waitWords.MatchString(words) || name && lackWords.MatchString(words)))
}

// saidElsewhere reports whether, by a moment, the status of some other object says what is missing.
func (b *Baseline) saidElsewhere(r *record.Record, at record.Time) bool {
	e := echoOf(r)
	for _, v := range r.Latest(at) {
		if !v.Gone && v.At > r.Fired && slices.ContainsFunc(state.Status(v.Object()), func(f state.Field) bool { return b.news(f, e) && e.shows(f.Value) }) {
			return true
		}
	}
	return false
}

// dependsOn reports whether the missing object is one that the workload's objects need, as against a part of the subject's own
// set-up: one of them has its name, or the subject asks for it by name on their behalf.
func (b *Baseline) dependsOn(r *record.Record) bool {
	missing, name := r.Trial.Object, string(printable.JSON(r.Trial.Object.Name))
	return slices.ContainsFunc(r.Requests, func(request record.Request) bool { return request.Names(missing) && !b.Own.Has(request) }) ||
		slices.ContainsFunc(r.Versions, func(v record.Version) bool {
			if !r.IsApplied(v.UID) && !r.IsGiven(v.UID) || v.Kind == missing.Kind && v.Name == missing.Name {
				return false
			}
			return strings.Contains(string(printable.JSON(v.Content["spec"])), name) || in(string(printable.JSON(v.Content["status"])), phrases(missing.Name))
		})
}
