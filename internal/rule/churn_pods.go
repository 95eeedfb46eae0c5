package rule

import (
	"fmt"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// needlessReplacements is the part of the rule churn that is about what follows the deletion or the failure of pods.
func needlessReplacements(r *record.Record, j *Judge) (found []Violation) {
	f := r.Fault
	if f.Fired == 0 || f.Phase != record.Running || !f.FailsPods && (f.Victim.Resource != "pods" || f.Field != "") {
		return nil
	}
	var disputed string
	if j.Recurring["Pod"] || j.Discards["Pod"] && j.Counts[record.Create]["Pod"].Deleted > 0 {
		disputed = "it replaces more pods than have failed, and also replaces pods with no fault"
	}
	flag := func(symptom, got, disputed string, request *record.Request) {
		found = append(found, Violation{
			Cause: "replaced." + f.Place, Symptom: symptom, Want: "no more pods are made or deleted than it takes to replace those that have failed",
			Headline: "After " + f.Sentence + ", the subject " + symptom, Request: request,
			Got: got, Disputed: disputed, Focus: analysis.Focus{Phase: record.Running},
		})
	}
	deletion := func(pod record.Version) *record.Request {
		if request, found := analysis.DeletingRequest(r, pod, f.Fired); found {
			return &request
		}
		return nil
	}
	t := j.PodTurnoverIn(r)
	if len(t.Twice) > 0 {
		flag("replaces a pod twice", fmt.Sprintf("%s, which was a replacement already, was deleted %s after the fault", t.Twice[0].Ref, analysis.Brief(t.Twice[0].At-f.Fired)),
			disputed, deletion(t.Twice[0]))
	}
	if settle, settled := r.Step(record.Running, record.Settle); settled && t.After > t.Before && r.Reached(record.Running, settle.Ended) {
		flag("runs more pods than before", fmt.Sprintf("%d pods run in the end, and %d did before", t.After, t.Before), disputed, nil)
	}
	if len(t.Recovered) > 0 {
		flag("replaces a pod that has recovered", fmt.Sprintf("%s was deleted %s after it had recovered", t.Recovered[0].Ref, analysis.Brief(t.Recovered[0].At-f.Lifted)),
			disputed, deletion(t.Recovered[0]))
	}
	if len(t.Bystanders) > 0 {
		flag("replaces pods that have not failed", fmt.Sprintf("%s, which had not failed, was deleted", t.Bystanders[0].Ref),
			"it restarts healthy pods together with one that has failed", deletion(t.Bystanders[0]))
	}
	return found
}
