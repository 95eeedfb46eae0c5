package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// wrongEndState is the part of the rule recovers that is about the state in which a phase ends.
func wrongEndState(r *record.Record, j *Judge, s record.Step) (found []Violation) {
	phase, end := s.Phase, j.EndStateAt(r, s.Phase, s.Ended)
	if stale := end.StaleFailure; stale.Path != "" {
		v := Violation{Focus: analysis.Focus{Phase: phase}, Request: analysis.WriteOf(r, r.Latest(s.Ended)[end.StaleIn.UID])}
		v.setStaleError(end.StaleIn, stale)
		found = append(found, v)
	}
	for _, d := range end.NotRemade {
		found = append(found, Violation{
			Cause: "remade." + printable.Slug(d.Kind), Want: fmt.Sprintf("%d of the kind %s, as the first objects had", d.Want, d.Kind),
			Headline: fmt.Sprintf("%s was deleted and made again, and now lacks a %s", titleOfObjectBehind(r, phase, s.Ended), d.Kind),
			Got:      fmt.Sprintf("%d, and %s", d.Got, analysis.DescribeProgress(r, phase, s.Ended)), Focus: analysis.Focus{Phase: phase, Differences: []state.Difference{d}},
		})
	}
	for _, group := range end.Differences {
		what := printable.Slug(group[0].Kind + " " + group[0].Path)
		v := Violation{
			Cause: phase.Past() + "." + what, Want: "the end state of a clean " + string(phase.Like()), Got: analysis.ListDifferences(group),
			Headline: fmt.Sprintf("The %s ends with a difference%s: %s", phase.Like(), occasion(r, s.Ended), group[0]),
			Focus:    analysis.Focus{Phase: phase, Differences: group},
			Fix:      "Make each step safe to repeat and to resume. Look for what an earlier try has made, and do not trust a failed call's reply.",
		}
		v.Symptom = madeAgain(r, phase, s.Ended)
		if phase == record.Running {
			v.Cause, v.Disputed = "restored."+what, "things are not as they were once a given object has gone and come back"
		} else if analysis.OnlyEarlierAttempts(r, phase, s.Ended, group) {
			v.Disputed = "it keeps an object more than after a clean run, which goes with its owner"
		} else if j.OnlyOtherWords(r, phase, s.Ended, group) {
			v.Disputed = "after a fault a field of its status has another word than after a clean run"
		}
		found = append(found, v)
	}
	for _, left := range end.Leftovers {
		v := Violation{
			Cause: "leftover." + printable.Slug(left[0].Kind), Want: "deletion leaves nothing", Got: analysis.ListDifferences(left),
			Headline: fmt.Sprintf("%s is gone, but %s", titleOfObjectBehind(r, phase, s.Ended), left[0]), Request: analysis.CreateOf(r, left[0].Fact),
			Focus: analysis.Focus{Phase: phase, Differences: left},
		}
		v.Symptom = madeAgain(r, phase, s.Ended)
		if j.KeptOnPurpose(r, s.Ended, left) {
			v.Disputed = "a deletion leaves a claim, a Secret or a service's resource behind, which may be meant"
		}
		found = append(found, v)
	}
	return found
}

// madeAgain is the symptom of all that differs after a deletion if an applied object is there again. Its children come back with it.
func madeAgain(r *record.Record, phase record.Phase, at record.Time) string {
	if phase != record.Delete {
		return ""
	}
	for _, v := range r.Latest(at) {
		if !v.Gone && !r.IsApplied(v.UID) && slices.ContainsFunc(r.Applied, func(applied record.Ref) bool { return applied.String() == v.String() }) {
			return resurrectedSymptom
		}
	}
	return ""
}

// notReleased is the part of the rule recovers that is about the finalizers which the subject puts on given objects.
func notReleased(r *record.Record, j *Judge) (found []Violation) {
	release, tried := r.Step(record.Release, record.Released)
	if !tried || release.Ended-release.Began < j.Recover {
		return nil
	}
	for _, held := range analysis.HeldGiven(r, release.Ended) {
		if held.IsDeleting() {
			found = append(found, Violation{
				Cause: "finalizer." + printable.Slug(held.Kind), Want: "once the applied objects are gone, a given object can be deleted", Focus: analysis.Focus{Phase: record.Delete},
				Fix:      "Remove the finalizer once no object uses this one, or when it is deleted.",
				Headline: held.Title() + " cannot be deleted, since the subject leaves its finalizer on it",
				Got:      fmt.Sprintf("%s after its deletion, %s still has the finalizers [%s]", j.GivenFor(release), held.Ref, strings.Join(held.Object().GetFinalizers(), " ")),
			})
		}
	}
	return found
}

// setStaleError makes a violation one about a failure that an object still shows once it is done.
func (v *Violation) setStaleError(object record.Ref, stale state.Field) {
	v.Cause, v.Symptom, v.Want = "stale-error", "", "no failure in the status once it is done"
	v.Headline = object.Title() + " is done, but its status still shows the failure"
	v.Got = fmt.Sprintf("%s is done, and has %s = %s", object.Title(), stale.Path, printable.Cut(stale.Value, 400))
}
