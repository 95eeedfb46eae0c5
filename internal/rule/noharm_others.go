package rule

import (
	"fmt"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// This file is the part of the rule no-harm that is about what is not the subject's to touch.

func harmToOthers(r *record.Record, j *Judge) []Violation {
	return slices.Concat(finalizerTaken(r), namesakeTouched(r, j), foreignChildTouched(r))
}

// finalizerTaken finds an applied object that has lost the trial's finalizer before the trial took that off.
func finalizerTaken(r *record.Record) []Violation {
	notice, held := r.Step(record.Delete, record.Collect)
	if !held {
		return nil
	}
	latest := r.Latest(notice.Ended)
	for _, applied := range r.Applied {
		if v := latest[applied.UID]; v.Gone || !slices.Contains(v.Object().GetFinalizers(), record.HoldFinalizer) {
			return []Violation{{
				Cause: r.Fault.Place, Symptom: "finalizer", Want: "another's finalizer is left alone", Focus: analysis.Focus{Phase: record.Delete},
				Headline: "The subject removes another's finalizer from " + applied.Title(), Request: analysis.WriteOf(r, v),
				Fix: "Remove only your own finalizer, as controllerutil.RemoveFinalizer does.",
				Got: fmt.Sprintf("the subject has removed the finalizer %s from %s", record.HoldFinalizer, applied),
			}}
		}
	}
	return nil
}

// namesakeTouched finds a change in the sample's namespace that was meant for the copy.
func namesakeTouched(r *record.Record, j *Judge) []Violation {
	touched := j.ChangedInSampleNamespace(r)
	if len(touched) == 0 || r.Fault.Fired == 0 {
		return nil
	}
	what := "changed"
	if touched[0].IsDeleting() {
		what = "deleted"
	}
	return []Violation{{
		Cause: r.Fault.Place, Symptom: "namesake " + touched[0].Kind, Want: "what belongs to a namesake in another namespace is left alone",
		Headline: fmt.Sprintf("The subject has %s %s for a namesake in another namespace", what, touched[0].Title()), Request: analysis.WriteOf(r, touched[0]),
		Fix: "Limit each list and deletion to the object's namespace.",
		Got: fmt.Sprintf("while it worked on the copy of %s, the subject %s %s", r.Applied[0], what, touched[0].Ref), Focus: analysis.Focus{Phase: record.Running},
	}}
}

// foreignChildTouched finds a child of another controller that the subject has taken over or deleted.
func foreignChildTouched(r *record.Record) []Violation {
	yield, yielded := r.Step(record.Running, record.Yield)
	if !yielded || r.Fault.Fired == 0 {
		return nil
	}
	child, got := r.Latest(yield.Ended)[r.Fault.Victim.UID], "deleted"
	if slices.ContainsFunc(r.Applied, func(applied record.Ref) bool { return analysis.Owns(applied, child) }) {
		got = "taken over"
	} else if !child.IsDeleting() {
		return nil
	}
	return []Violation{{
		Cause: r.Fault.Place, Symptom: "foreign " + got, Want: "an object that another controls is left alone", Got: fmt.Sprintf("the subject has %s %s", got, r.Fault.Victim),
		Headline: fmt.Sprintf("The subject has %s %s, which another controls", got, child.Title()),
		Fix:      "Check metav1.IsControlledBy before you change or delete a child.",
		Disputed: "it takes over, or deletes, an object that another controls", Focus: analysis.Focus{Phase: record.Running},
	}}
}
