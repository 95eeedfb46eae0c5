package judge

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/record"
)

var noHarm = Rule{
	Name: "no-harm", Sentence: "what belongs to a new object is not destroyed for an old one of the same name",
	check: func(r *record.Record, b *Baseline) (all []Violation) {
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
				return slices.ContainsFunc(objects, func(applied record.Ref) bool { return owns(applied, v) })
			}
			// An object with a generated name may be one too many, made while the cache was behind.
			theirs := ownedBy(r.Remade) || old[v.UID].UID == types.UID("") && !ownedBy(r.Applied)
			if !v.Going() || !theirs || old[v.UID].Going() || b.Discards[v.Kind] || v.Object().GetGenerateName() != "" {
				continue
			}
			if request, found := destroyer(r, v, submit.Began); found {
				all = append(all, Violation{
					Cause: r.Trial.Place, Symptom: v.Kind, Proven: true, Want: "nothing of the new objects is deleted",
					Got: fmt.Sprintf("%s after the objects were made again, %s deleted their %s", brief(request.At-submit.Began), request.Call, v),
				})
			}
		}
		return all
	},
}

// destroyer returns the request, after a moment, with which the subject has deleted an object.
func destroyer(r *record.Record, v record.Version, since record.Time) (record.Request, bool) {
	for _, request := range slices.Backward(r.Requests) {
		wholesale := request.Verb == "deletecollection" && request.Resource == v.Resource
		if request.At > since && request.At <= v.At && request.Removes() && request.Succeeded() && (request.Names(v.Ref) || wholesale || v.Resource == "" && request.Outside()) {
			return request, true
		}
	}
	return record.Request{}, false
}

// Past returns the resource version at which an object was as the subject saw it when it began to destroy things for its deletion.
func Past(r *record.Record, resource string) string {
	began, _ := r.Span(record.Delete)
	acted := r.End
	if i := slices.IndexFunc(r.Requests, func(request record.Request) bool { return request.At > began && request.Removes() }); i >= 0 {
		acted = r.Requests[i].At
	}
	var version string
	for _, v := range r.Versions {
		old := slices.Contains(r.Applied, v.Ref) && v.Resource == resource
		// The first version that is going may be noticed later than what the subject does about it.
		if old && v.Going() && (version == "" || v.At <= acted && !v.Gone) {
			version = cmp.Or(v.Object().GetResourceVersion(), version)
		}
	}
	return version
}
