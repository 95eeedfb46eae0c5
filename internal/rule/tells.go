package rule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

var tells = Rule{
	Name: "tells", Sentence: "a lasting fault shows, with no false cause, in the object's status or in a Warning Event",
	check: func(r *record.Record, j *Judge) []Violation {
		if v, found := falseCause(r, j); found {
			return []Violation{v}
		}
		if v, claim, found := silence(r, j); found && claim == "" {
			return []Violation{v}
		}
		return silentAboutLongName(r, j)
	},
}

// falseCause finds a report that gives a reason which the record refutes.
func falseCause(r *record.Record, j *Judge) (Violation, bool) {
	hold, held := r.StepForFault(record.Hold)
	if !held {
		return Violation{}, false
	}
	wrong, found := j.FalseCauseAt(r, hold.Ended)
	v := Violation{
		Cause: r.Fault.Place, Symptom: "false cause " + state.MaskNumbers(wrong.Text), Focus: analysis.Focus{Phase: r.Fault.Phase, Decided: hold.Ended},
		Fix:      "Keep the error's own text, and check the kind of error, as with IsNotFound, before you name a cause.",
		Headline: wrong.Object.Title() + " gives a false cause when " + r.Fault.Sentence,
		Want:     fmt.Sprintf("a cause that fits the reply, which was a %d", r.Fault.Status), Got: fmt.Sprintf("%s says %q", wrong.Object, printable.Cut(wrong.Text, 400)),
	}
	if wrong.BesideTruth {
		v.Disputed = "it names a false cause beside the real reply"
	}
	return v, found
}

// silence finds a lasting fault that is not reported in time. claim is set if the subject says instead that the call has worked, which
// makes it a matter for the rule no-lie.
func silence(r *record.Record, j *Judge) (_ Violation, claim string, found bool) {
	hold, held := r.StepForFault(record.Hold)
	if !held || j.BlocksReporting(r) {
		return Violation{}, "", false
	}
	s := j.Silence(r, hold.Ended)
	if s.Longest < j.Tell {
		return Violation{}, "", false
	}
	v := Violation{
		Cause: r.Fault.Place, Symptom: analysis.StatusFingerprint(r, r.Fault.Phase, s.Ended), Focus: analysis.Focus{Phase: r.Fault.Phase, Decided: hold.Ended},
		Window: analysis.WindowOf(s.Ended-s.Longest, s.Ended), MayBeOnlyLate: !r.SkipsTime && s.Tellings == 0,
		Want: fmt.Sprintf("within %s, a failure in the status or a Warning Event", j.Tell),
		Got:  fmt.Sprintf("for %s no Warning, and %s", analysis.Brief(s.Longest), analysis.DescribeProgress(r, r.Fault.Phase, s.Ended)),
	}
	if analysis.DoneSaysNothing(r) {
		v.Symptom = "never has a status"
	}
	missing := r.Fault.Withholds
	if missing {
		v.Symptom, v.Want = "missing "+v.Symptom, fmt.Sprintf("within %s, a status or an Event that names %s, or its kind", j.Tell, r.Fault.Object)
		v.Got = fmt.Sprintf("for %s no such Event, and %s", analysis.Brief(s.Longest), analysis.DescribeProgress(r, r.Fault.Phase, s.Ended))
	}
	object := analysis.ObjectBehind(r, r.Fault.Phase, s.Ended).Ref
	if s.Object.UID != "" {
		object = s.Object
		v.Symptom, v.Want = "one "+object.Kind, v.Want+", on each object that is held up"
		v.Got = fmt.Sprintf("for %s only other objects told of it, and %s neither did nor said that it waits for one of them", analysis.Brief(s.Longest), object)
	}
	v.Headline = fmt.Sprintf("%s reports nothing for %s while %s", object.Title(), analysis.Brief(s.Longest.Round(time.Second)), r.Fault.Sentence)
	if s.Tellings > 0 {
		v.Got = "it told and took it back: " + v.Got
	}
	if i := slices.IndexFunc(r.Processes, func(p record.Process) bool { return p.Exit != nil }); i >= 0 {
		v.Symptom, v.Got = "exit", v.Got+"; the subject "+r.Processes[i].Exit.Summary
	} else if analysis.StopsInformer(r) || j.HitsOnlyOwnWork(r) && r.Fault.Phase == record.Create && analysis.Untouched(r, hold.Ended) {
		v.Symptom, v.Disputed = "start", "it says nothing while an informer cannot start, or another call of its start-up fails"
	} else if j.BlocksFinalizer(r, hold.Ended) {
		v.Symptom, v.Disputed = "finalizer", "it says nothing while its own finalizer cannot be added or removed"
	} else if s.Object.UID != "" && (j.Retrying(r, hold.Ended) > 0 || j.ToldOnRelative(r, object, hold.Ended)) {
		v.Disputed = "it tells on one object and not on another, which is tied to that one or may be waiting for its turn"
	} else if missing && j.SaidElsewhere(r, s.Ended) {
		v.Symptom, v.Disputed = "elsewhere "+v.Symptom, "only a child says what is missing"
	} else if s.Longest < j.Tell+j.Retrying(r, hold.Ended) || j.ToldAfterRetrying(r, s) {
		v.Symptom, v.Disputed, v.OnlyLate = "retries "+v.Symptom, "it tells only once its client library may have run out of retries", true
	}
	if !missing {
		claim = analysis.SuccessClaimed(r, object, s.Ended)
	}
	return v, claim, true
}

func exitNotes(r *record.Record) []string {
	if e := analysis.SignatureOf(r); !analysis.GoneForGood(r) && slices.ContainsFunc(r.Processes, func(p record.Process) bool { return analysis.LoggedCause(p, r.Fault.Fired, e) }) {
		return []string{"the subject exits when " + cmp.Or(r.Fault.Object.Kind, r.Fault.Call.String()) + " goes wrong and logs the cause, which counts as telling"}
	}
	return nil
}
