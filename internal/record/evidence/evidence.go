// Package evidence is the record of what happened during one requirement: entries from every source, on one clock,
// with secrets taken out.
package evidence

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record/secret"
)

// Lane names the source of an entry.
type Lane string

// The lanes, in the order in which a timeline draws them.
const (
	Fault  Lane = "fault"
	API    Lane = "api"
	Event  Lane = "event"
	Status Lane = "status"
	Cloud  Lane = "cloud"
	Log    Lane = "log"
)

// Entry is one thing that happened.
type Entry struct {
	Time    time.Time `json:"time"`
	Lane    Lane      `json:"lane"`
	Summary string    `json:"summary"`
	// Routine marks background traffic, such as a successful read, that a short timeline leaves out.
	Routine bool `json:"routine,omitempty"`
	// Injected marks what a fault has done: its firing, and each call that it has hit.
	Injected bool `json:"injected,omitempty"`
	// Raw is the source's own record: the audit entry, the Event, the status, the cloud call.
	Raw json.RawMessage `json:"raw,omitempty"`
}

// Raw encodes a source's record for Entry.Raw.
func Raw[T any](record T) json.RawMessage { return printable.JSON(record) }

// Redact returns a copy of entries without secrets. Every Raw in it is valid JSON.
func Redact(secrets *secret.Redactor, entries []Entry) []Entry {
	clean, line := slices.Clone(entries), secrets.Lines()
	for i, e := range entries {
		clean[i].Raw = secrets.JSON(e.Raw)
		if e.Lane == Log {
			clean[i].Summary = line(e.Summary)
		} else {
			clean[i].Summary = secrets.String(e.Summary)
		}
	}
	return clean
}

// Pivot returns the moment around which entries matter most. That is when the fault first hit, or else when it was injected, or else
// the end.
func Pivot(entries []Entry) (at time.Time) {
	entries = Sorted(entries)
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Injected }); i >= 0 {
		return entries[i].Time
	} else if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Lane == Fault }); i >= 0 {
		return entries[i].Time
	} else if len(entries) > 0 {
		return entries[len(entries)-1].Time
	}
	return at
}

// Sorted returns a copy in order of time.
func Sorted(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return entries
}

// Near returns a range of n items, out of a count, around an index. Most of the range comes after the index, because effects follow
// their cause.
func Near(index, n, count int) (from, to int) {
	to = min(max(index-n/4, 0)+n, count)
	return max(to-n, 0), to
}
