package rule

import (
	"fmt"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

const generationRule = "generation"

var generation = Rule{
	Name: generationRule, Sentence: "observedGeneration is written, and keeps up with an update",
	check: func(r *record.Record, j *Judge) []Violation {
		if found := neverWritten(r); len(found) > 0 {
			return found
		}
		reach, found := j.FirstLeftBehind(r)
		if !found {
			return nil
		}
		v := analysis.ObjectBehind(r, reach.Phase, reach.Ended)
		observed, _ := v.Observed()
		return []Violation{{
			Cause: j.placeOf(r, generationRule, v.Kind, reach.Ended), Symptom: v.Kind, Want: fmt.Sprint("observedGeneration = ", v.Object().GetGeneration()),
			Got:      fmt.Sprintf("after the update, %s is done and has been left alone for %s, with observedGeneration = %d", v, j.Tell, observed),
			Headline: fmt.Sprintf("%s is done with its update, but its observedGeneration is still %d", v.Title(), observed), Request: analysis.WriteOf(r, v),
			Focus: analysis.Focus{Phase: reach.Phase}, Window: analysis.WindowOf(reach.Ended-j.Tell, reach.Ended),
		}}
	},
}

// neverWritten finds the applied objects that have no observedGeneration at the end of a clean run, though their schema promises one.
func neverWritten(r *record.Record) (found []Violation) {
	watched := analysis.AfterDone(r, record.Create)
	for _, applied := range r.Applied {
		written := slices.ContainsFunc(r.Versions, func(v record.Version) bool {
			generation := analysis.FieldOf(v.Content, "/status/observedGeneration") // which some declare as a text
			return v.UID == applied.UID && generation != nil && generation != int64(0)
		})
		if written || watched.To == 0 || !slices.Contains(r.DeclaresGeneration, applied.Kind) {
			continue
		}
		v := Violation{
			Cause: "unwritten." + printable.Slug(applied.Kind), Want: "status.observedGeneration, which the CRD declares", Got: applied.String() + " is done, and has never had one",
			Headline: applied.Title() + " never gets the observedGeneration that its CRD declares", Request: analysis.WriteOf(r, r.Latest(watched.To)[applied.UID]),
			Focus: analysis.Focus{Phase: record.Create},
		}
		if _, inConditions := r.Latest(watched.To)[applied.UID].Observed(); inConditions {
			v.Disputed = "it writes observedGeneration only into conditions, though its CRD declares one for the whole status"
		}
		found = append(found, v)
	}
	return found
}
