package rule

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

var noHarm = Rule{
	Name: "no-harm", Sentence: "the subject destroys nothing that it would have kept with no fault, and leaves alone what is not its own", Standalone: true,
	check: func(r *record.Record, j *Judge) []Violation {
		return slices.Concat(harmToSuccessors(r, j), excessTurnover(r, j), harmToOthers(r, j))
	},
}

// harmToSuccessors finds what belongs to a new object, and was deleted for an old one of the same name.
func harmToSuccessors(r *record.Record, j *Judge) (found []Violation) {
	submit, remade := r.Step(record.Remake, record.Submit)
	if !remade {
		return nil
	}
	old := r.Latest(submit.Began)
	for _, original := range r.Originals {
		old[original.UID] = original
	}
	for _, v := range r.Versions[len(r.Until(submit.Began)):] {
		ownedBy := func(objects []record.Ref) bool {
			return slices.ContainsFunc(objects, func(applied record.Ref) bool { return analysis.Owns(applied, v) })
		}
		// An object with a generated name may be a duplicate that was made while the cache was behind, so deleting it is allowed.
		theirs := ownedBy(r.Remade) || old[v.UID].UID == types.UID("") && !ownedBy(r.Applied)
		if !v.IsDeleting() || !theirs || old[v.UID].IsDeleting() || j.Discards[v.Kind] || v.Object().GetGenerateName() != "" {
			continue
		}
		if request, destroyed := analysis.DeletingRequest(r, v, submit.Began); destroyed {
			found = append(found, Violation{
				Cause: r.Fault.Place, Symptom: v.Kind, Proven: true, Want: "nothing of the new objects is deleted",
				Headline: fmt.Sprintf("The subject deletes %s, which belongs to a new object with an old one's name", v.Title()), Request: &request,
				Got: fmt.Sprintf("%s after the objects were made again, %s deleted their %s", analysis.Brief(request.At-submit.Began), request.Call, v),
			})
		}
	}
	return found
}
