package analysis

import (
	"net/http"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// This file is about what a subject also says in clean runs, which does not count as reporting a fault. A status that lasts only a moment, such as
// "not found" just before a child is made, shows in some clean runs and not in others, so each run that has it counts.

func (b *Baseline) learnUsual(r *record.Record) {
	for _, v := range r.Versions {
		if r.IsApplied(v.UID) || r.IsGiven(v.UID) {
			b.noteUsual(state.Status(v.Object())...)
		}
	}
	for _, e := range r.Events {
		b.noteUsual(eventField(e))
	}
	for _, request := range r.Requests {
		if request.Status == http.StatusNotFound {
			b.NotFound[requestKey(request)] = true
		}
	}
}

// AddUsual adds fields, each as "PATH = TEXT", to what the subject is known to say with no fault.
func (b *Baseline) AddUsual(fields []string) {
	for _, text := range fields {
		path, value, _ := strings.Cut(text, " = ")
		b.noteUsual(state.Field{Path: path, Value: value})
	}
}

// UsualFailuresIn returns, as AddUsual takes them, the status fields in a record that would show a failure if the subject did not
// have them with no fault too.
func (b *Baseline) UsualFailuresIn(r *record.Record) (fields []string) {
	signature, unlearnt := SignatureOf(r), &Baseline{Terms: b.Terms}
	for _, v := range r.Versions {
		if !r.IsApplied(v.UID) && !r.IsGiven(v.UID) {
			continue
		}
		failures := b.FailuresIn(v, signature)
		for _, f := range unlearnt.FailuresIn(v, signature) {
			if !slices.Contains(failures, f) {
				fields = append(fields, f.Path+" = "+f.Value)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(fields)))
}
