package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
)

// This file sets a trial beside the clean runs, for people. It decides nothing.

// The most items of each of a contrast's lists, and the most bytes of a value.
const (
	maxContrast = 40
	maxSaid     = 3
	maxValue    = 300
)

// Contrast explains a violation in a record by two clean runs. One that needs no fault has only its own side.
func (b *Baseline) Contrast(r, clean, other *record.Record, v Violation) *evidence.Contrast {
	phase := cmp.Or(v.Lapse.Phase, r.Trial.Phase, record.Create)
	_, ended := r.Span(phase)
	ended = cmp.Or(ended, r.End)
	decided := ended
	if hold, held := r.Step(phase, record.Hold); held && v.Lapse.Kind == Untold {
		decided = hold.Ended
	}
	c := &evidence.Contrast{Fault: circumstance(r), Said: b.said(r, decided)}
	object, acted := protagonist(r, phase, decided)
	var usual, trial []evidence.Change
	if acted {
		c.Object, trial = object.String(), changes(r, object, ended)
	}
	differences := v.Lapse.Differences
	if !r.Trial.Clean() && !r.Barred {
		_, until := clean.Span(phase.Like())
		if phase == record.Remake {
			until = clean.End
		}
		if usual = changes(clean, object, cmp.Or(until, clean.End)); acted {
			markOnly(usual, trial)
			markOnly(trial, usual)
		}
		c.Calls = b.otherCalls(r, ended, clean, other, cmp.Or(until, clean.End))
		if differences == nil {
			differences = b.Norms[phase.Like()].Compare(b.stateAt(r, ended))
		}
	}
	c.Clean = evidence.ExcerptOf(usual, slices.IndexFunc(usual, func(c evidence.Change) bool { return c.Only }), maxContrast)
	c.Trial = evidence.ExcerptOf(trial, slices.IndexFunc(trial, func(c evidence.Change) bool { return c.Fault }), maxContrast)
	var deviations []evidence.Deviation
	for _, d := range b.Norms[phase.Like()].Explain(differences, b.stateAt(r, ended)) {
		text := printable.Cut(d.Fact.String(), 2*maxValue)
		if d.Want > 0 && d.Got > 0 || max(d.Want, d.Got) > 1 {
			text += fmt.Sprintf(" (%d, not %d)", d.Got, d.Want)
		}
		deviations = append(deviations, evidence.Deviation{Text: text, Lacking: d.Got < d.Want})
	}
	c.End = evidence.ExcerptOf(deviations, 0, maxContrast)
	return c
}

// protagonist is the applied object that is behind at a moment, or else the first that the fault names, or else the first.
func protagonist(r *record.Record, phase record.Phase, at record.Time) (record.Ref, bool) {
	applied := r.AppliedIn(phase)
	if len(applied) == 0 {
		return record.Ref{}, false
	} else if v, behind := r.Behind(phase, at); behind {
		return v.Ref, true
	}
	hits := r.Hits()
	return applied[max(slices.IndexFunc(applied, func(o record.Ref) bool { return len(hits) > 0 && strings.Contains(hits[0].Target, o.Target()) }), 0)], true
}

// said returns the first things by which the subject has told of a failure, from the fault up to a moment.
func (b *Baseline) said(r *record.Record, at record.Time) (all []string) {
	e, seen := echoOf(r), map[string]bool{}
	add := func(text string) {
		if gist := state.Gist(text); !seen[gist] && len(all) < maxSaid {
			seen[gist], all = true, append(all, printable.Cut(text, 2*maxValue))
		}
	}
	for _, event := range r.Events {
		if event.At > r.Fired && event.At <= at && (b.cries(event, e) || event.Warning && r.Trial.Clean()) {
			add(fmt.Sprintf("an Event on %s, %s: %s", event.About, event.Reason, event.Message))
		}
	}
	for _, v := range r.Until(at) {
		if v.At > r.Fired && r.IsApplied(v.UID) {
			if failures := b.failures(v, e); len(failures) > 0 {
				add(fieldsText(failures))
			}
		}
	}
	return all
}

func fieldsText(fields []state.Field) string {
	var texts []string
	for _, f := range fields {
		texts = append(texts, strings.TrimPrefix(f.Path, "status.")+" = "+printable.Cut(f.Value, maxValue))
	}
	return strings.Join(texts, "\n")
}

// changes tells the story of the objects of a kind and a name up to a moment, with the fault's.
func changes(r *record.Record, object record.Ref, until record.Time) (all []evidence.Change) {
	submit, _ := r.Step(record.Create, record.Submit)
	add := func(at record.Time, text string, fault bool) {
		all = append(all, evidence.Change{Seconds: float64((at - submit.Began).Milliseconds()) / 1000, Text: text, Fault: fault})
	}
	if r.FiredBy(until) {
		add(r.Fired, "the fault fires", true)
	}
	if lift, lifted := r.Step(r.Trial.Phase, record.Lift); lifted && lift.Began <= until {
		add(lift.Began, "the fault is lifted", true)
	}
	var last record.Version
	for _, v := range r.Until(until) {
		if r.IsApplied(v.UID) && v.Kind == object.Kind && v.Target() == object.Target() {
			if text := change(last, v); text != "" {
				add(v.At, printable.Cut(text, 4*maxValue), false)
			}
			last = v
		}
	}
	slices.SortStableFunc(all, func(a, b evidence.Change) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return all
}

// change words what is new in a version, ids and times aside.
func change(last, v record.Version) string {
	var lines []string
	switch generation := v.Object().GetGeneration(); {
	case v.Gone:
		return "gone"
	case v.UID != last.UID:
		lines, last = append(lines, "created"), record.Version{}
	case v.Going() && !last.Going():
		lines = append(lines, "deleted")
	case generation != last.Object().GetGeneration():
		lines = append(lines, fmt.Sprint("updated to the generation ", generation))
	}
	if finalizers := v.Object().GetFinalizers(); !slices.Equal(finalizers, last.Object().GetFinalizers()) {
		lines = append(lines, "finalizers = ["+strings.Join(finalizers, " ")+"]")
	}
	before, now := state.Status(last.Object()), state.Status(v.Object())
	news := slices.DeleteFunc(slices.Clone(now), func(f state.Field) bool {
		return state.Steady(f.Value) == "<time>" || strings.HasSuffix(f.Path, "["+f.Value+"].type") || slices.Contains(before, f)
	})
	for _, f := range before {
		if !slices.ContainsFunc(now, func(kept state.Field) bool { return kept.Path == f.Path }) {
			news = append(news, state.Field{Path: f.Path, Value: "(removed)"})
		}
	}
	if len(news) > 0 {
		lines = append(lines, fieldsText(news))
	}
	return strings.Join(lines, "\n")
}

// markOnly marks the changes that have a line which the others lack.
func markOnly(changes, others []evidence.Change) {
	known := map[string]bool{}
	for _, c := range others {
		for line := range strings.SplitSeq(state.Steady(c.Text), "\n") {
			known[line] = true
		}
	}
	for i, c := range changes {
		changes[i].Only = !c.Fault && slices.ContainsFunc(strings.Split(state.Steady(c.Text), "\n"), func(line string) bool { return !known[line] })
	}
}
