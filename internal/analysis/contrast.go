package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
)

// This file compares a trial with the clean runs, for the report. No verdict depends on it.

// The most items of each of a contrast's lists, and the most bytes of a value.
const (
	maxContrast = 40
	maxSaid     = 3
	maxValue    = 300
)

// Focus says which part of a record a contrast is to explain. Each field may be zero.
type Focus struct {
	Phase record.Phase
	// Decided is when the violation was certain, if that was before the end of the phase.
	Decided     record.Time
	Differences []state.Difference
}

// Contrast explains a violation by comparing its record with two clean runs. For a violation that needs no fault, it shows only that
// record.
func (b *Baseline) Contrast(r, clean, other *record.Record, focus Focus) *evidence.Contrast {
	phase := cmp.Or(focus.Phase, r.Fault.Phase, record.Create)
	_, ended := r.Span(phase)
	ended = cmp.Or(ended, r.End)
	decided := cmp.Or(focus.Decided, ended)
	c := &evidence.Contrast{Fault: Circumstance(r), Said: b.failureReports(r, decided)}
	object, acted := mainObject(r, phase, decided)
	var usual, trial []evidence.Change
	if acted {
		c.Object, trial = object.String(), changes(r, object, ended, 0)
	}
	differences := focus.Differences
	if !r.Clean() && !r.BlockedByRBAC {
		_, until := clean.Span(phase.Like())
		if phase == record.Remake {
			until = clean.End
		}
		usual = changes(clean, object, cmp.Or(until, clean.End), submitted(r)-submitted(clean))
		if acted {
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

// mainObject is the applied object that is behind at a moment, or else the first that the fault names, or else the first.
func mainObject(r *record.Record, phase record.Phase, at record.Time) (record.Ref, bool) {
	applied := r.AppliedIn(phase)
	if len(applied) == 0 {
		return record.Ref{}, false
	} else if v, behind := r.Behind(phase, at); behind {
		return v.Ref, true
	}
	hits := r.Hits()
	return applied[max(slices.IndexFunc(applied, func(o record.Ref) bool { return len(hits) > 0 && strings.Contains(hits[0].Target, o.Target()) }), 0)], true
}

// failureReports returns the first status fields and Events with which the subject reported a failure, between the fault and a
// moment.
func (b *Baseline) failureReports(r *record.Record, at record.Time) (all []string) {
	e, seen := SignatureOf(r), map[string]bool{}
	add := func(text string) {
		if gist := state.MaskNumbers(text); !seen[gist] && len(all) < maxSaid {
			seen[gist], all = true, append(all, printable.Cut(text, 2*maxValue))
		}
	}
	for _, event := range r.Events {
		if event.At > r.Fault.Fired && event.At <= at && (b.eventReportsFault(event, e) || event.Warning && r.Clean()) {
			add(fmt.Sprintf("an Event on %s, %s: %s", event.About, event.Reason, event.Message))
		}
	}
	for _, v := range r.Until(at) {
		if v.At > r.Fault.Fired && r.IsApplied(v.UID) {
			if failures := b.FailuresIn(v, e); len(failures) > 0 {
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

// submitted is when the objects were first applied.
func submitted(r *record.Record) record.Time {
	submit, _ := r.Step(record.Create, record.Submit)
	return submit.Began
}

// changes lists the changes, up to a moment, to the objects with a kind and a name. It also lists when the fault fired and ended.
// shift is added to their times.
func changes(r *record.Record, object record.Ref, until record.Time, shift time.Duration) (all []evidence.Change) {
	add := func(at record.Time, text string, fault bool) {
		all = append(all, evidence.Change{Seconds: float64((at + shift).Round(time.Millisecond).Milliseconds()) / 1000, Text: text, Fault: fault})
	}
	if r.FiredBy(until) {
		add(r.Fault.Fired, "the fault fires", true)
	}
	if lifted := r.Fault.Lifted; lifted > 0 && lifted <= until {
		add(lifted, "the fault is lifted", true)
	}
	var last record.Version
	for _, v := range r.Until(until) {
		if r.IsApplied(v.UID) && v.Kind == object.Kind && v.Target() == object.Target() {
			if text := describeChange(last, v); text != "" {
				add(v.At, printable.Cut(text, 4*maxValue), false)
			}
			last = v
		}
	}
	slices.SortStableFunc(all, func(a, b evidence.Change) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return all
}

// describeChange says what is new in a version. It ignores ids and times.
func describeChange(last, v record.Version) string {
	var lines []string
	switch generation := v.Object().GetGeneration(); {
	case v.Gone:
		return "gone"
	case v.UID != last.UID:
		lines, last = append(lines, "created"), record.Version{}
	case v.IsDeleting() && !last.IsDeleting():
		lines = append(lines, "deleted")
	case generation != last.Object().GetGeneration():
		lines = append(lines, fmt.Sprint("updated to the generation ", generation))
	}
	if finalizers := v.Object().GetFinalizers(); !slices.Equal(finalizers, last.Object().GetFinalizers()) {
		lines = append(lines, "finalizers = ["+strings.Join(finalizers, " ")+"]")
	}
	before, now := state.Status(last.Object()), state.Status(v.Object())
	news := slices.DeleteFunc(slices.Clone(now), func(f state.Field) bool {
		return state.MaskIDsAndTimes(f.Value) == "<time>" || strings.HasSuffix(f.Path, "["+f.Value+"].type") || slices.Contains(before, f)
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
		for line := range strings.SplitSeq(state.MaskIDsAndTimes(c.Text), "\n") {
			known[line] = true
		}
	}
	for i, c := range changes {
		changes[i].Only = !c.Fault && slices.ContainsFunc(strings.Split(state.MaskIDsAndTimes(c.Text), "\n"), func(line string) bool { return !known[line] })
	}
}

// Circumstance says which object and call the fault hit, how often, and with what reply.
func Circumstance(r *record.Record) string {
	if r.Clean() {
		return "with no fault"
	}
	when := map[record.Phase]string{record.Spec: "with another spec", record.Running: "once the objects are done", record.Remake: "while the objects are deleted and made again"}[r.Fault.Phase]
	if _, renamed := r.Step(record.Running, record.Rename); renamed {
		when = "during " + string(record.Create)
	}
	text, hits := cmp.Or(when, "during "+string(r.Fault.Phase))+", "+r.Fault.Sentence, r.Hits()
	if len(hits) == 0 {
		return text
	}
	text += ": " + printable.Count(len(hits), "call")
	if len(hits) > 1 {
		text += " in " + Brief(hits[len(hits)-1].At-hits[0].At) + ", the first"
	}
	if hits[0].Target != "" && r.Fault.Target == "" {
		text += " for " + printable.Cut(hits[0].Target, 200)
	}
	if hits[0].Reply != "" {
		text += " with the reply " + printable.Cut(strings.Join(strings.Fields(hits[0].Reply), " "), 300)
	}
	return strings.TrimSuffix(text, ", the first")
}

// Brief formats a duration to a tenth of a second.
func Brief(d time.Duration) string { return d.Round(100 * time.Millisecond).String() }
