package rule

import (
	"fmt"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// This file is the part of the rule no-harm that counts what the subject makes and deletes.

// excessTurnover finds the kinds of which the subject has deleted more objects, or made more, than it does with no fault. A fault
// that takes something away is left out, since that must be made again.
func excessTurnover(r *record.Record, j *Judge) (found []Violation) {
	f := r.Fault
	if f.Fired == 0 || j.Counts == nil || f.Withholds || f.HitsChild || f.Call == (record.Call{}) && !f.EndsWatches {
		return nil
	}
	for _, phase := range record.Phases() {
		began, ended := r.Span(phase)
		if ended < f.Fired {
			continue
		}
		all := j.TurnoverIn(r, phase)
		for _, kind := range slices.Sorted(maps.Keys(all)) {
			t := all[kind]
			v := Violation{Cause: f.Place, Focus: analysis.Focus{Phase: phase}}
			// What is made too often in an earlier phase is deleted too often in the last.
			if len(t.Deleted) > t.Usual.Deleted && phase != record.Delete {
				victim, wasInUse := inUseAmong(r, t.Deleted, began)
				v.Symptom, v.Want = "deleted "+kind, fmt.Sprintf("the %s deletes %d of the kind %s, as with no fault", phase, t.Usual.Deleted, kind)
				v.Got = fmt.Sprintf("it deleted %d, among them %s", len(t.Deleted), victim)
				v.Headline = "The subject deletes " + victim.Title() + occasion(r, ended)
				if request, known := analysis.DeletingRequest(r, r.Latest(ended)[victim.UID], began); known {
					v.Request = &request
				}
				if !wasInUse {
					v.Disputed = "after a fault it deletes something that it has only just made, or a piece of work"
				}
				found = append(found, v)
			} else if len(t.Made) > t.Usual.Made && t.Made[0].Inferred && !j.Managed[kind] {
				v.Symptom, v.Want = "made "+kind, fmt.Sprintf("the %s makes %d of the kind %s, as with no fault", phase, t.Usual.Made, kind)
				v.Headline = "The subject makes one " + kind + " too many" + occasion(r, ended)
				v.Got, v.Disputed = fmt.Sprint("it made ", len(t.Made)), "after a fault it repeats a call that makes something which it never asks for again"
				found = append(found, v)
			}
		}
	}
	return found
}

// inUseAmong returns one of some deleted objects that was there when the objects were last done, and is no single piece of work. If
// there is none, it returns the first.
func inUseAmong(r *record.Record, deleted []record.Version, since record.Time) (_ record.Ref, wasInUse bool) {
	before := r.Latest(since)
	for _, v := range deleted {
		_, existed := before[v.UID]
		if (existed || r.IsGiven(v.UID)) && analysis.MayBeLeft(r, v, since) == "" && !analysis.MayBeOneOff(v) {
			return v.Ref, true
		}
	}
	return deleted[0].Ref, false
}
