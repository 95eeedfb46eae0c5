package analysis

import (
	"slices"

	"github.com/telltale/telltale/internal/record"
)

// This file has what can be judged with no clean run to compare, which is what a scenario's conditions can read.

// EmptyBaseline returns a baseline for a record that has no clean runs. usual lists the fields, each as "PATH = TEXT", that the
// subject also shows with no fault. The requests made before anything was submitted count as the subject's own work.
func EmptyBaseline(terms Terms, r *record.Record, usual []string) *Baseline {
	b := &Baseline{Terms: terms, Usual: map[string]bool{}, Own: OwnWork{Requests: map[string]bool{}}}
	b.AddUsual(usual)
	submit, submitted := r.Step(record.Create, record.Submit)
	for _, request := range r.Requests {
		if submitted && request.At > submit.Began {
			break
		} else if request.OnLease() && request.Writes() {
			for _, verb := range []string{"update", "patch"} { // its first renewal may be yet to come
				b.Own.Requests[requestKey(record.Request{Call: record.Call{Verb: verb, Resource: request.Resource}, Target: request.Target})] = true
			}
		}
		b.Own.add(request)
	}
	return b
}

// Told reports whether the subject is reporting the fault at a moment, by the standard of the rule tells.
func (b *Baseline) Told(r *record.Record, at record.Time) bool {
	return r.FiredBy(at) && b.silences(r, at)[0].told
}

// Failures returns, as "PATH = TEXT", the fields in the status of the applied objects that show a failure at a moment.
func (b *Baseline) Failures(r *record.Record, at record.Time) (all []string) {
	for _, v := range r.Latest(at) {
		if r.IsApplied(v.UID) && !v.Gone {
			for _, f := range slices.Concat(b.FailuresIn(v, SignatureOf(r)), b.staleTexts(r, v)) {
				all = append(all, f.Path+" = "+f.Value)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// Effects counts what the subject has changed by a moment. The keys are the facts as text.
func (b *Baseline) Effects(r *record.Record, at record.Time) map[string]int {
	all, counts := *b, map[string]int{}
	all.Managed = map[string]bool{}
	for _, v := range r.Versions {
		all.Managed[v.Kind] = true
	}
	for fact, n := range all.stateAt(r, at) {
		counts[fact.String()] += n
	}
	return counts
}
