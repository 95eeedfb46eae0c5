package judge

import (
	"fmt"

	"github.com/telltale/telltale/internal/record"
)

const generationRule = "generation"

var generation = Rule{
	Name: generationRule, Sentence: "observedGeneration keeps up with an update",
	check: func(r *record.Record, b *Baseline) []Violation {
		reach, ok := r.Step(record.Update, record.Reach)
		if !ok || !b.LeftBehind(r, reach.Ended) {
			return nil
		}
		v := laggard(r, record.Update, reach.Ended)
		observed, _ := v.Observed()
		return []Violation{{
			Cause: b.blame(r, generationRule, v.Kind, reach.Ended), Symptom: v.Kind, Want: fmt.Sprint("observedGeneration = ", v.Object().GetGeneration()),
			Got:   fmt.Sprintf("after the update, %s is done and has been left alone for %s, with observedGeneration = %d", v, b.Tell, observed),
			Lapse: Lapse{Kind: Stuck, Phase: record.Update}, Given: chance(reach.Ended-b.Tell, reach.Ended),
		}}
	},
}

// LeftBehind reports whether, at a moment, an update has been acted on and all has long been quiet, and only an
// observedGeneration keeps the objects from being up to date.
func (b *Baseline) LeftBehind(r *record.Record, at record.Time) bool {
	began, _ := r.Span(record.Update)
	if deleted, _ := r.Span(record.Delete); began == 0 || deleted > 0 && at > deleted || r.Reached(record.Update, at) || !r.Reached(record.Create, at) {
		return false
	}
	var acted record.Time
	for _, request := range r.Requests {
		if request.At > began && request.At <= at && request.Writes() && !b.Own.Has(request) && !request.OnLease() {
			acted = request.At
		}
	}
	// A subject that a fault has sent into its back-off has the whole time for recovering.
	patient := r.Fired > 0 && r.Trial.Phase == record.Update && !b.Habits[generationRule+" "+laggard(r, record.Update, at).Kind]
	return acted > 0 && !patient && at-acted >= b.Tell && len(b.unmade(r, record.Update, at)) == 0
}
