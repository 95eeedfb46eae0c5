package rule

import (
	"fmt"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// This file has the parts of the rules tells and recovers that are about a fault on a call that only a change of the spec brings about.
// Such a trial is planned only for a change that the subject has carried out with no fault.

var tellsDuringChange = Rule{
	Name: tells.Name, Sentence: tells.Sentence,
	check: func(r *record.Record, j *Judge) []Violation {
		s, tried := j.SpecStage(r, record.ChangeUnderFault)
		f := r.Fault
		if !tried || f.ChangesSpec || !f.Lasting || s.Ended-f.Fired < j.Tell || s.EverTold || j.FirstLastingReport(r, analysis.SignatureOf(r)) <= s.Ended || !j.HeldUp(r, s) {
			return nil
		}
		return []Violation{{
			Cause: f.Place, Symptom: "change " + f.Call.String(), Focus: analysis.Focus{Phase: record.Spec, Decided: s.Ended}, Window: analysis.WindowOf(f.Fired, s.Ended),
			Headline: fmt.Sprintf("%s reports nothing while %s, which holds up a change of its spec", s.Object().Title(), f.Sentence),
			Want:     fmt.Sprintf("within %s, a failure in the status or a Warning Event", j.Tell),
			Got:      fmt.Sprintf("%s, for %s no Warning, and %s", describeChange(r, s), analysis.Brief(s.Ended-f.Fired), s.Progress()),
		}}
	},
}

var recoversDuringChange = Rule{
	Name: recovers.Name, Sentence: "after a fault during a change of the spec, the objects are those of a fresh create",
	check: func(r *record.Record, j *Judge) []Violation {
		s, reached := j.SpecStage(r, record.ChangeBack)
		if !reached {
			s, reached = j.SpecStage(r, record.ChangeToOther)
		}
		if !reached || r.Fault.ChangesSpec || !s.AfterFault || s.Ended-s.Began < j.Recover {
			return nil
		}
		v := Violation{
			Cause: r.Fault.Place, Focus: analysis.Focus{Phase: record.Spec, Decided: s.Ended}, Window: analysis.WindowOf(s.Began, s.Ended),
			Headline: fmt.Sprintf("%s never completes a change of its spec after %s", s.Object().Title(), r.Fault.Sentence),
			Want:     fmt.Sprintf("within %s of the fault's end, the objects of a fresh create of that spec", j.GivenFor(s.Step)), Got: s.Progress(),
		}
		switch c := j.CompareWithFresh(r, s); {
		case c.Undecided != "":
			return nil
		case len(c.Unapplied) > 0:
			v.Got, v.Focus.Differences = analysis.ListDifferences(c.Unapplied)+", and "+v.Got, c.Unapplied
		case s.Done && len(s.Failures) > 0:
			v.setStaleError(s.Showing(s.Failures[0]), s.Failures[0])
		case s.Done:
			return nil
		}
		v.Got = describeChange(r, s) + ", " + v.Got
		return []Violation{v}
	},
}

// describeChange says which change a stage makes.
func describeChange(r *record.Record, s analysis.SpecStage) string {
	if s.Back {
		return "when " + r.OtherSpec().Sentence + ", and then back"
	}
	return "when " + r.OtherSpec().Sentence
}
