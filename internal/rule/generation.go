package rule

import (
	"fmt"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

const generationRule = "generation"

var generation = Rule{
	Name: generationRule, Sentence: "observedGeneration keeps up with an update",
	check: func(r *record.Record, j *Judge) []Violation {
		reach, ok := r.Step(record.Update, record.Reach)
		if !ok || !j.LeftBehind(r, reach.Ended) {
			return nil
		}
		v := analysis.ObjectBehind(r, record.Update, reach.Ended)
		observed, _ := v.Observed()
		return []Violation{{
			Cause: j.placeOf(r, generationRule, v.Kind, reach.Ended), Symptom: v.Kind, Want: fmt.Sprint("observedGeneration = ", v.Object().GetGeneration()),
			Got:   fmt.Sprintf("after the update, %s is done and has been left alone for %s, with observedGeneration = %d", v, j.Tell, observed),
			Focus: analysis.Focus{Phase: record.Update}, Window: analysis.WindowOf(reach.Ended-j.Tell, reach.Ended),
		}}
	},
}
