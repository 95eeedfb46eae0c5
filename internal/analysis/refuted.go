package analysis

import (
	"net/http"
	"regexp"
	"slices"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// This file finds a report of a fault that names a cause which the record refutes.

// cause is one that a text can name, with the statuses by which a server gives it.
type cause struct {
	words    *regexp.Regexp
	statuses []int
}

var (
	absence = regexp.MustCompile(`\b(not found|(not|n t) exist|no such|missing|404)\b`)
	causes  = []cause{
		{regexp.MustCompile(`\b(forbidden|unauthori[sz]ed|unauthenticated|(permission|access) denied|no permission|(invalid|wrong|bad) (credentials?|password))\b`),
			[]int{http.StatusUnauthorized, http.StatusForbidden}},
		{regexp.MustCompile(`\balready exists?\b`), []int{http.StatusConflict}},
	}
)

// FalseCause is a text that gives a wrong reason for a fault.
type FalseCause struct {
	Object record.Ref
	Text   string
	// BesideTruth says that the object gives the real reply too.
	BesideTruth bool
}

// FalseCauseAt returns one that an applied object gives at a moment, in its status or in an Event since the fault has fired.
func (b *Baseline) FalseCauseAt(r *record.Record, at record.Time) (FalseCause, bool) {
	e, latest := SignatureOf(r), r.Latest(at)
	if r.Fault.Status == 0 || len(r.Hits()) == 0 {
		return FalseCause{}, false
	}
	for _, applied := range r.Applied {
		before := state.Status(r.Latest(r.Fault.Fired)[applied.UID].Object())
		texts := slices.DeleteFunc(state.Status(latest[applied.UID].Object()), func(f state.Field) bool { return slices.Contains(before, f) })
		for _, event := range r.Events {
			if event.At > r.Fault.Fired && event.At <= at && event.Regards(applied) {
				texts = append(texts, eventField(event))
			}
		}
		quotes := func(f state.Field) bool { return hasPhrase(state.MaskIDsAndTimes(f.Value), e.quotes) }
		for _, f := range texts {
			if f.Text && b.isUnusual(f, e) && !quotes(f) && b.refutes(r, state.MaskIDsAndTimes(f.Value), e) {
				return FalseCause{applied, f.Value, slices.ContainsFunc(texts, quotes)}, true
			}
		}
	}
	return FalseCause{}, false
}

// refutes reports whether a text names a cause that no reply in the record has had.
func (b *Baseline) refutes(r *record.Record, text string, e FaultSignature) bool {
	words := spacedWords(text)
	if absence.MatchString(words) && hasPhrase(text, e.names) && b.readsWhatExists(r) {
		return true
	}
	return slices.ContainsFunc(causes, func(c cause) bool {
		return c.words.MatchString(words) && !slices.ContainsFunc(r.Requests, func(request record.Request) bool { return slices.Contains(c.statuses, request.Status) })
	})
}

// readsWhatExists reports whether the fault hits only reads, of things that are there.
func (b *Baseline) readsWhatExists(r *record.Record) bool {
	present := versionsAt(r, r.Fault.Fired)
	return r.Fault.Status != http.StatusNotFound && r.Fault.Call.Service != record.Identity && !slices.ContainsFunc(r.Hits(), func(hit record.Request) bool {
		isRead := func(object record.Ref) bool {
			return hit.Names(object) || hit.IsListOrWatch() && hit.Resource == object.Resource
		}
		exists := slices.ContainsFunc(r.Given, isRead) || !hit.IsListOrWatch() && b.NotFound != nil && !b.NotFound[requestKey(hit)]
		for _, v := range present {
			exists = exists || !v.Gone && hit.Names(v.Ref)
		}
		return hit.Call.Writes() || !exists
	})
}
