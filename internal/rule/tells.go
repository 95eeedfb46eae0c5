package rule

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

var tells = Rule{
	Name: "tells", Sentence: "a lasting fault shows in the object's status or in a Warning Event",
	check: func(r *record.Record, j *Judge) []Violation {
		hold, held := r.StepForFault(record.Hold)
		if !held || j.BlocksReporting(r) {
			return nil
		}
		s := j.Silence(r, hold.Ended)
		if s.Longest < j.Tell {
			return nil
		}
		v := Violation{
			Cause: r.Fault.Place, Symptom: analysis.StatusFingerprint(r, r.Fault.Phase, s.Ended), Focus: analysis.Focus{Phase: r.Fault.Phase, Decided: hold.Ended},
			Window: analysis.WindowOf(s.Ended-s.Longest, s.Ended), MayBeOnlyLate: !r.SkipsTime && s.Tellings == 0,
			Want: fmt.Sprintf("within %s, a failure in the status or a Warning Event", j.Tell),
			Got:  fmt.Sprintf("for %s no Warning, and %s", analysis.Brief(s.Longest), analysis.DescribeProgress(r, r.Fault.Phase, s.Ended)),
		}
		missing := r.Fault.Withholds
		if missing {
			v.Symptom, v.Want = "missing "+v.Symptom, fmt.Sprintf("within %s, a status or an Event that names %s, or its kind", j.Tell, r.Fault.Object)
			v.Got = fmt.Sprintf("for %s no such Event, and %s", analysis.Brief(s.Longest), analysis.DescribeProgress(r, r.Fault.Phase, s.Ended))
		}
		if s.Tellings > 0 {
			v.Got = "it told and took it back: " + v.Got
		}
		if i := slices.IndexFunc(r.Processes, func(p record.Process) bool { return p.Exit != nil }); i >= 0 {
			v.Symptom, v.Got = "exit", v.Got+"; the subject "+r.Processes[i].Exit.Summary
		} else if r.Fault.Own && r.Fault.Phase == record.Create && (r.Fault.Call.IsListOrWatch() || analysis.Untouched(r, hold.Ended)) {
			v.Symptom, v.Disputed = "start", "it never begins, or a part of it never does, and says nothing, while a call of its start-up fails"
		} else if missing && j.SaidElsewhere(r, s.Ended) {
			v.Symptom, v.Disputed = "elsewhere "+v.Symptom, "only a child says what is missing"
		} else if s.Longest < j.Tell+j.Retrying(r, hold.Ended) || j.ToldAfterRetrying(r, s) {
			v.Symptom, v.Disputed, v.OnlyLate = "retries "+v.Symptom, "it tells only once its client library may have run out of retries", true
		}
		return []Violation{v}
	},
}

func exitNotes(r *record.Record) []string {
	if e := analysis.SignatureOf(r); !analysis.GoneForGood(r) && slices.ContainsFunc(r.Processes, func(p record.Process) bool { return analysis.LoggedCause(p, r.Fault.Fired, e) }) {
		return []string{"the subject exits when " + cmp.Or(r.Fault.Object.Kind, r.Fault.Call.String()) + " goes wrong and logs the cause, which counts as telling"}
	}
	return nil
}
