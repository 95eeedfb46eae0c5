package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/record"
)

// This file has what can be judged with no clean run to compare, which is what a scenario's conditions can read.

// Unlearnt returns a baseline for a record alone. usual are the fields, each as "PATH = TEXT", that the subject has with no fault too.
// Its own work is what it has asked for before anything was submitted.
func Unlearnt(terms Terms, r *record.Record, usual []string) *Baseline {
	b := &Baseline{Terms: terms, Usual: map[string]bool{}, Own: OwnWork{Requests: map[string]bool{}}}
	for _, text := range usual {
		path, value, _ := strings.Cut(text, " = ")
		b.noteUsual(state.Field{Path: path, Value: value})
	}
	submit, submitted := r.Step(record.Create, record.Submit)
	for _, request := range r.Requests {
		if submitted && request.At > submit.Began {
			break
		} else if request.OnLease() && request.Writes() {
			request.Verb = "update" // its first renewal may be yet to come
		}
		b.Own.Requests[requestKey(request)] = true
	}
	return b
}

// sinceFired leaves out the requests before the present fault, which may have been hit by an earlier one.
func sinceFired(r *record.Record) *record.Record {
	recent := *r
	recent.Requests = slices.DeleteFunc(slices.Clone(r.Requests), func(request record.Request) bool { return request.At < r.Fired })
	return &recent
}

// Told reports whether, at a moment, the subject is telling of the fault, as the rule tells has it.
func (b *Baseline) Told(r *record.Record, at record.Time) bool {
	return r.FiredBy(at) && b.silence(sinceFired(r), at).told
}

// Failures returns, as "PATH = TEXT", the fields in the status of the applied objects that show a failure at a moment.
func (b *Baseline) Failures(r *record.Record, at record.Time) (all []string) {
	r = sinceFired(r)
	for _, v := range r.Latest(at) {
		if r.IsApplied(v.UID) && !v.Gone {
			for _, f := range slices.Concat(b.failures(v, echoOf(r)), b.lingering(r, v)) {
				all = append(all, f.Path+" = "+f.Value)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// Misleading returns, as Unlearnt takes them, the usual fields and Events that would count as telling of a trial's fault if they were not known.
func (b *Baseline) Misleading(trial *record.Record, clean []*record.Record) []string {
	naive, e, found := &Baseline{Terms: b.Terms}, echoOf(trial), map[string]string{}
	note := func(f state.Field) {
		key := f.Path + " = " + state.Gist(f.Value)
		found[key] = max(found[key], f.Path+" = "+state.Steady(f.Value))
	}
	for _, r := range append(slices.Clip(clean), trial) {
		for _, v := range r.Versions {
			if r.IsApplied(v.UID) || r.IsGiven(v.UID) && e.kinds != nil {
				for _, f := range naive.failures(v, e) {
					if !slices.Contains(b.failures(v, e), f) {
						note(f)
					}
				}
			}
		}
		for _, event := range r.Events {
			if naive.cries(event, e) && !b.cries(event, e) {
				note(eventField(event))
			}
		}
	}
	return slices.Sorted(maps.Values(found))
}

// Effects counts what the subject has changed by a moment, by the words of each fact.
func (b *Baseline) Effects(r *record.Record, at record.Time) map[string]int {
	all, counts := *b, map[string]int{}
	all.Removes = map[string]bool{}
	for _, v := range r.Versions {
		all.Removes[v.Kind] = true
	}
	for fact, n := range all.stateAt(r, at) {
		counts[fact.String()] += n
	}
	return counts
}

// Evident returns the violations that need no clean run to be seen.
func (b *Baseline) Evident(r *record.Record) (all []Violation) {
	for _, rule := range evidentRules() {
		for _, v := range rule.check(r, b) {
			v.Rule = rule
			all = append(all, v)
		}
	}
	return all
}

// About says what a violation is about, whichever fault has brought it on.
func (v Violation) About() string {
	return strings.TrimSpace(cmp.Or(v.Symptom, v.Cause) + " " + v.Detail)
}

func evidentRules() []Rule { return []Rule{crashes, backsOff, churn, noLeak, permissions, noHarm} }

// EvidentRules names the rules that need no clean run.
func EvidentRules() (names []string) {
	for _, rule := range evidentRules() {
		names = append(names, rule.Name)
	}
	return names
}
