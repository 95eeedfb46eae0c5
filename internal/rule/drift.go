package rule

import (
	"fmt"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

var drift = Rule{
	Name: "drift", Sentence: "a child that is deleted or changed is put back, or the object stops saying that all is well",
	check: func(r *record.Record, j *Judge) []Violation {
		return slices.Concat(notPutBack(r, j), putBackInPart(r, j), collected(r), readyWithoutPods(r, j))
	},
}

func notPutBack(r *record.Record, j *Judge) []Violation {
	mend, ok := r.Step(record.Running, record.Mend)
	if ok && j.Mended(r, mend.Ended) && j.tookLong(r, mend) {
		return []Violation{j.slow(r, mend, r.Fault.Victim.String()+" is put back")}
	}
	if !ok || mend.Ended-mend.Began < j.Recover || j.Mended(r, mend.Ended) || !j.AllWell(r, mend.Ended) {
		return nil
	}
	v := Violation{
		Cause: r.Fault.Place, Symptom: r.Fault.Kind + " " + r.Fault.Victim.Kind, Want: fmt.Sprintf("within %s, %s is put back, or the status tells", j.GivenFor(mend), r.Fault.Victim),
		Got: fmt.Sprintf("it is not, and %s", analysis.DescribeProgress(r, record.Running, mend.Ended)), Focus: analysis.Focus{Phase: record.Running},
		Window: analysis.WindowOf(mend.Began, mend.Ended), MayBeOnlyLate: j.wasImpatient(mend),
	}
	claim := analysis.DescribeClaim(r, record.Running, mend.Ended)
	v.Headline = fmt.Sprintf("%s, but %s was deleted and is not put back", claim, r.Fault.Victim.Title())
	if r.Fault.Field != "" {
		v.Headline = fmt.Sprintf("%s, but %s was changed and is not put right", claim, r.Fault.Victim.Title())
		v.Cause, v.Disputed = v.Cause+".changed", "it leaves a change to a child in place"
		v.Got = r.Fault.Field + " stays changed, and " + analysis.DescribeProgress(r, record.Running, mend.Ended)
	} else if analysis.MayBeOneOff(r.Latest(r.Fault.Fired)[r.Fault.Victim.UID]) {
		recheck, _ := r.Step(record.Running, record.Recheck)
		if !j.Mended(r, max(recheck.Ended, mend.Ended)) {
			return nil
		}
		v.Got = "it is only after a restart, and until then " + analysis.DescribeProgress(r, record.Running, mend.Ended)
	} else if j.FirstLastingReport(r, analysis.FaultSignature{}) <= mend.Ended {
		v.Disputed = "it warns of a child that is gone, and its status still says that all is well"
	}
	return []Violation{v}
}

// putBackInPart finds a child that has been made again without some of what it had.
func putBackInPart(r *record.Record, j *Judge) []Violation {
	end, compared := r.Step(record.Running, record.Converge)
	if !compared || !r.Fault.HitsChild || end.Ended-end.Began < j.Linger || !j.AllWell(r, end.Ended) {
		return nil
	}
	lacking := j.EndStateAt(r, record.Running, end.Ended).NotRestored
	if len(lacking) == 0 {
		return nil
	}
	return []Violation{{
		Cause: r.Fault.Place, Symptom: "in part " + r.Fault.Victim.Kind, Want: r.Fault.Victim.String() + " is put back as it was, or the status tells",
		Headline: fmt.Sprintf("%s, but %s was put back without %s", analysis.DescribeClaim(r, record.Running, end.Ended), r.Fault.Victim.Title(), lacking[0].Path),
		Got:      analysis.ListDifferences(lacking) + ", and " + analysis.DescribeProgress(r, record.Running, end.Ended),
		Focus:    analysis.Focus{Phase: record.Running, Differences: lacking}, Window: analysis.WindowOf(end.Began, end.Ended),
	}}
}

// collected finds the children that Kubernetes deletes as soon as they are made.
func collected(r *record.Record) (found []Violation) {
	for _, child := range analysis.CollectedAtOnce(r) {
		owner := child.Object().GetOwnerReferences()[0]
		found = append(found, Violation{
			Cause: "collected." + printable.Slug(child.Kind), Proven: true, Want: "a child's owner is in the child's namespace, or in none",
			Fix:      "Give a child in another namespace a label in place of an owner, and delete it from a finalizer.",
			Headline: child.Title() + " has an owner in another namespace, so Kubernetes deletes it", Request: analysis.CreateOf(r, state.Fact{Kind: child.Kind, Name: state.NameOf(child.Object())}),
			Got: fmt.Sprintf("%s names the owner %s %s of another namespace, so Kubernetes has deleted it", child.Ref, owner.Kind, owner.Name),
		})
	}
	return found
}
