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

var noLie = Rule{
	Name: "no-lie", Sentence: "an object does not say that it is done before its work is",
	check: func(r *record.Record, j *Judge) (found []Violation) {
		for _, phase := range record.Phases() {
			if unmade, since := j.FalseClaim(r, phase); len(unmade) > 0 {
				_, ended := r.Span(phase)
				lasts := len(j.MissingEffects(r, phase, ended)) > 0
				v := Violation{
					Cause: r.Fault.Place, Symptom: string(phase) + " " + state.MaskNumbers(analysis.ListDifferences(unmade)), Want: phase.Goal() + " only once every effect is there",
					Headline: analysis.DescribeClaim(r, phase, since) + ", but " + describeUnmade(unmade[0], lasts),
					Got:      fmt.Sprintf("%s, but %s later %s; in the end %s", phase.Goal(), j.Quiet, analysis.ListDifferences(unmade), analysis.DescribeProgress(r, phase, ended)),
					Focus:    analysis.Focus{Phase: phase, Differences: unmade}, Window: analysis.WindowOf(since, since+j.Quiet+analysis.LagIn(r)),
				}
				if lasts {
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
		return slices.Concat(found, rejectedInSilence(r, j), doneDespiteLongName(r, j))
	},
}

// describeUnmade words an effect that is missing. lasts says that it is still missing at the end of the phase.
func describeUnmade(d state.Difference, lasts bool) string {
	object := strings.TrimSpace(d.Kind + " " + d.Name[strings.LastIndexByte(d.Name, '/')+1:])
	switch {
	case d.Path != "" || d.Got != 0 || d.Want < 0 || d.OfCall():
		return d.String()
	case lasts:
		return object + " was never created"
	}
	return object + " has not been created yet"
}

// falseSuccess finds a subject that says, under a lasting fault and without being done, that its work has succeeded.
func falseSuccess(r *record.Record, j *Judge) []Violation {
	hold, held := r.StepForFault(record.Hold)
	if !held || j.BlocksReporting(r) {
		return nil
	}
	if v, claim, found := silence(r, j); found && claim != "" {
		v.Symptom, v.Want, v.Got = "claims "+v.Symptom, "no claim of success while the call fails", "it says "+claim+"; "+v.Got
		v.Headline = fmt.Sprintf("%s says %s while %s", titleOfObjectBehind(r, r.Fault.Phase, hold.Ended), claim, r.Fault.Sentence)
		return []Violation{v}
	}
	back, found := j.Retracted(r, hold.Ended)
	if !found {
		return nil
	}
	return []Violation{{
		Cause: r.Fault.Place, Symptom: "retracts " + back.Object.Kind + " " + back.To.Type, Focus: analysis.Focus{Phase: r.Fault.Phase, Decided: hold.Ended},
		Headline: fmt.Sprintf("%s goes back to %s=%s while %s", back.Object.Title(), back.To.Type, back.To.Status, r.Fault.Sentence),
		Want:     "a condition that reports a fault stays so while the fault lasts",
		Got: fmt.Sprintf("%s went from %s=%s, with %q, back to %s=%s, though the call went on failing",
			back.Object, back.From.Type, back.From.Status, printable.Cut(back.From.Message, 200), back.To.Type, back.To.Status),
	}}
}

// rejectedInSilence finds a write that the apiserver itself rejects as invalid, while the objects say that all is well.
func rejectedInSilence(r *record.Record, j *Judge) (found []Violation) {
	for _, phase := range r.PhasesBeforeDeletion() {
		watched := analysis.AfterDone(r, phase)
		if watched.To == 0 || !j.AllWell(r, watched.To) {
			continue
		}
		for _, request := range j.Rejected(r, phase, watched.To) {
			v := Violation{
				Cause: "rejected." + request.Slug(), Want: "an object is not done while one of its writes is rejected", Focus: analysis.Focus{Phase: phase},
				Headline: fmt.Sprintf("%s, but the apiserver rejects %s", analysis.DescribeClaim(r, phase, watched.To), request.Call), Request: &request,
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
