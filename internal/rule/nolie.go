package rule

import (
	"fmt"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

var noLie = Rule{
	Name: "no-lie", Sentence: "an object does not say that it is done before its work is",
	check: func(r *record.Record, j *Judge) (found []Violation) {
		for _, phase := range record.Phases() {
			if unmade, since := j.FalseClaim(r, phase); len(unmade) > 0 {
				_, ended := r.Span(phase)
				v := Violation{
					Cause: r.Fault.Place, Symptom: string(phase) + " " + state.MaskNumbers(analysis.ListDifferences(unmade)), Want: phase.Goal() + " only once every effect is there",
					Got:   fmt.Sprintf("%s, but %s later %s; in the end %s", phase.Goal(), j.Quiet, analysis.ListDifferences(unmade), analysis.DescribeProgress(r, phase, ended)),
					Focus: analysis.Focus{Phase: phase, Differences: unmade}, Window: analysis.WindowOf(since, since+j.Quiet+analysis.LagIn(r)),
				}
				if len(j.MissingEffects(r, phase, ended)) > 0 {
					v.Window.To, v.Window.Spare = ended, ended-v.Window.To
				}
				if r.Fault.Withholds && r.Fault.Phase == record.Delete {
					v.Disputed = "it lets an object go without cleaning up, when what it needs for that is missing"
				}
				found = append(found, v)
			}
		}
		if len(found) == 0 {
			found = falseSuccess(r, j)
		}
		return append(found, rejectedInSilence(r, j)...)
	},
}

// falseSuccess finds a subject that says, under a lasting fault and without being done, that its work has succeeded.
func falseSuccess(r *record.Record, j *Judge) []Violation {
	hold, held := r.StepForFault(record.Hold)
	if !held || j.BlocksReporting(r) {
		return nil
	}
	if v, claim, found := silence(r, j); found && claim != "" {
		v.Symptom, v.Want, v.Got = "claims "+v.Symptom, "no claim of success while the call fails", "it says "+claim+"; "+v.Got
		return []Violation{v}
	}
	back, found := j.Retracted(r, hold.Ended)
	if !found {
		return nil
	}
	return []Violation{{
		Cause: r.Fault.Place, Symptom: "retracts " + back.Object.Kind + " " + back.To.Type, Focus: analysis.Focus{Phase: r.Fault.Phase, Decided: hold.Ended},
		Want: "a condition that reports a fault stays so while the fault lasts",
		Got: fmt.Sprintf("%s went from %s=%s, with %q, back to %s=%s, though the call went on failing",
			back.Object, back.From.Type, back.From.Status, printable.Cut(back.From.Message, 200), back.To.Type, back.To.Status),
	}}
}

// rejectedInSilence finds a write that the apiserver itself rejects as invalid, while the objects say that all is well.
func rejectedInSilence(r *record.Record, j *Judge) (found []Violation) {
	for _, phase := range []record.Phase{record.Create, record.Update} {
		watched := analysis.AfterDone(r, phase)
		if watched.To == 0 || !j.AllWell(r, watched.To) {
			continue
		}
		for _, request := range j.Rejected(r, phase, watched.To) {
			v := Violation{
				Cause: "rejected." + request.Slug(), Want: "an object is not done while one of its writes is rejected", Focus: analysis.Focus{Phase: phase},
				Got: fmt.Sprintf("%s %s is answered %d: %s; and %s", request.Call, request.Target, request.Status, printable.Cut(request.Reply, 400), analysis.DescribeProgress(r, phase, watched.To)),
			}
			if slices.ContainsFunc(r.Events, func(e record.Event) bool {
				return e.Warning && e.At >= request.At && slices.ContainsFunc(r.Applied, e.Regards)
			}) {
				v.Disputed = "it warns of a write that is rejected, and its status still says that all is well"
			}
			found = append(found, v)
		}
	}
	return found
}
