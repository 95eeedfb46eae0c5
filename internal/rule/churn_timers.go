package rule

import (
	"cmp"
	"fmt"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file is the part of the rule churn that is about slow loops and timers.

// timerViolations returns what the subject's timers must not do to objects that are done.
func timerViolations(r *record.Record, j *Judge) (found []Violation) {
	if rest, rested := r.Step(record.Running, record.Rest); rested {
		return describeTimerEffects(r, j.TimerEffectsIn(r, rest), record.Running, (rest.Ended - rest.Began).Round(time.Minute))
	}
	for _, phase := range record.AllPhases() {
		if watched := analysis.AfterDone(r, phase); watched.To > 0 {
			found = append(found, describeTimerEffects(r, j.LoopsIn(r, watched), phase, (watched.To-watched.From).Round(time.Second))...)
		}
	}
	return found
}

func describeTimerEffects(r *record.Record, effects analysis.TimerEffects, phase record.Phase, took time.Duration) (found []Violation) {
	flag := func(what string, all []analysis.TimerEffect, want, got string) {
		for _, e := range all {
			found = append(found, Violation{
				Cause: what + "." + printable.Slug(e.Object.Kind), Want: "while the objects are done, " + want,
				Headline: fmt.Sprintf("While the objects are done, "+got, e.Object.Title(), e.Times), Request: analysis.WriteOf(r, lastStanding(r, e.Object)),
				Got: fmt.Sprintf("in %s, "+got, took, e.Object, e.Times), Focus: analysis.Focus{Phase: phase},
			})
		}
	}
	flag("rolled", effects.Rolled, "no pods are replaced", "the pods of %s were replaced %d times")
	flag("piles-up", effects.PiledUp, "no objects pile up", "objects such as %s became %d more")
	flag("others", effects.Others, "the objects of others are left alone", "%s was changed %d times")
	return found
}

// timerNotes remarks on a status that is written on a timer, which does no harm, and on an hour that was cut short.
func timerNotes(r *record.Record, j *Judge) (notes []string) {
	rest, rested := r.Step(record.Running, record.Rest)
	if !rested {
		return nil
	}
	took := (rest.Ended - rest.Began).Round(time.Minute)
	for _, e := range j.TimerEffectsIn(r, rest).Statuses {
		notes = append(notes, fmt.Sprintf("the status of %s was written %d times in %s at rest", e.Object, e.Times, took))
	}
	if took < time.Hour && !analysis.GoneForGood(r) {
		notes = append(notes, fmt.Sprintf("the subject was watched for only %s at rest, since it is seldom idle", took))
	}
	return notes
}

// lastStanding returns the last version of an object from before the deletion.
func lastStanding(r *record.Record, object record.Ref) record.Version {
	began, _ := r.Span(record.Delete)
	return r.Latest(cmp.Or(began, r.End))[object.UID]
}
