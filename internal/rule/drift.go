package rule

import (
	"fmt"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

var drift = Rule{
	Name: "drift", Sentence: "a child that is deleted or changed is put back, or the object stops saying that all is well",
	check: func(r *record.Record, j *Judge) []Violation {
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
		if r.Fault.Field != "" {
			v.Cause, v.Disputed = v.Cause+".changed", "it leaves a change to a child in place"
			v.Got = r.Fault.Field + " stays changed, and " + analysis.DescribeProgress(r, record.Running, mend.Ended)
		} else if j.FirstLastingReport(r, analysis.FaultSignature{}) <= mend.Ended {
			v.Disputed = "it warns of a child that is gone, and its status still says that all is well"
		}
		return []Violation{v}
	},
}
