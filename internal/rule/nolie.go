package rule

import (
	"fmt"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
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
		return found
	},
}
