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

// This file is the part of the rule recovers that is about a deletion that the subject undoes or holds up.

func obstructedDeletions(r *record.Record, j *Judge) []Violation {
	return slices.Concat(resurrected(r), childrenRemade(r, j), copiesStay(r, j))
}

// resurrectedSymptom joins all that differs once a deleted object is there again.
const resurrectedSymptom = "made again"

// resurrected finds an applied object that the subject has made again after its deletion.
func resurrected(r *record.Record) []Violation {
	request, object, found := analysis.Resurrection(r)
	if !found {
		return nil
	}
	return []Violation{{
		Cause: "resurrected." + printable.Slug(object.Kind), Symptom: resurrectedSymptom, Proven: true, Want: "an object that the user has deleted stays deleted",
		Got: fmt.Sprintf("%s made %s again", request.Call, request.Target), Focus: analysis.Focus{Phase: record.Delete},
		Headline: "The subject makes " + object.Title() + " again after its deletion", Request: &request,
		Fix: "Write to the object with Update or Patch, and never with a call that creates it if it is missing.",
	}}
}

// childrenRemade finds children that are made again while their owner waits for them to go.
func childrenRemade(r *record.Record, j *Judge) []Violation {
	collect, collected := r.Step(record.Delete, record.Collect)
	made := j.MadeForGoingOwner(r, collect)
	if !collected || len(made) == 0 {
		return nil
	}
	return []Violation{{
		Cause: r.Fault.Place, Symptom: "made for a going owner", Want: "no child is made for an owner that is being deleted", Focus: analysis.Focus{Phase: record.Delete},
		Headline: fmt.Sprintf("The subject makes %s again while its owner is being deleted", made[0].Title()), Request: analysis.WriteOf(r, made[0]),
		Fix: "Make no children for an object that has a deletionTimestamp.",
		Got: fmt.Sprintf("the subject made %s again, and %s in all", made[0].Ref, printable.Count(len(made), "object")),
	}}
}

// copiesStay finds a copy in another namespace whose deletion does not end.
func copiesStay(r *record.Record, j *Judge) []Violation {
	i := slices.IndexFunc(r.Steps, func(s record.Step) bool { return s.Action == record.DeleteCopy || s.Action == record.DeleteNamespace })
	if i < 0 || r.Fault.Fired == 0 || r.Steps[i].Ended-r.Steps[i].Began < j.Recover {
		return nil
	}
	wait := r.Steps[i]
	for _, twin := range r.Copies {
		stuck := r.Latest(wait.Ended)[twin.UID]
		if stuck.Gone || !stuck.IsDeleting() {
			continue
		}
		v := Violation{
			Cause: r.Fault.Place, Symptom: "copy stays", Want: fmt.Sprintf("gone within %s", j.GivenFor(wait)), Focus: analysis.Focus{Phase: record.Running},
			Headline: fmt.Sprintf("%s is never gone when %s", twin.Title(), r.Fault.Sentence),
			Fix:      "Let the clean-up do without creating anything, and without what else was in the namespace.",
			Got:      fmt.Sprintf("%s %s still has the finalizers [%s]", twin.Kind, twin.Name, strings.Join(stuck.Object().GetFinalizers(), " ")),
			Window:   analysis.WindowOf(wait.Began, wait.Ended), MayBeOnlyLate: j.wasImpatient(wait),
		}
		earlier := j.FailuresIn(r.Latest(wait.Began)[twin.UID], analysis.FaultSignature{})
		saysWhy := slices.ContainsFunc(j.FailuresIn(stuck, analysis.FaultSignature{}), func(f state.Field) bool { return !slices.Contains(earlier, f) })
		if wait.Action == record.DeleteNamespace && saysWhy {
			v.Disputed = "it keeps a namespace from going, and says why"
		}
		return []Violation{v}
	}
	return nil
}

// copyNotes says why a trial of copies in another namespace has shown nothing.
func copyNotes(r *record.Record) []string {
	if _, copied := r.Step(record.Running, record.Copy); copied && r.Fault.Fired == 0 {
		return []string{"the copies were turned away or did not get done, so the workload may be tied to its namespace"}
	}
	return nil
}
