package analysis

import (
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// This file reads the trials of other deletions, and of a copy in another namespace.

// whereCutShort drops the differences that only show that the create was never finished, if a phase was begun before that. A deletion
// must then leave nothing more than usual, and an update must give each child its content.
func whereCutShort(r *record.Record, phase record.Phase, differences []state.Difference) []state.Difference {
	if !r.CutShort(phase) {
		return differences
	}
	return slices.DeleteFunc(differences, func(d state.Difference) bool {
		if phase == record.Delete {
			return d.Path != "" || d.Got <= max(d.Want, 0)
		}
		return d.Applied || !strings.HasPrefix(d.Path, "spec") && !strings.HasPrefix(d.Path, "data")
	})
}

// MadeForGoingOwner returns the children that the subject has made again during a step, for owners that are being deleted.
func (b *Baseline) MadeForGoingOwner(r *record.Record, s record.Step) (made []record.Version) {
	_, created := r.Span(record.Create)
	kept, bySubject := b.Children(r, created), Authorship(r, s.Ended)
	for before, v := range changesIn(r, record.Period{From: s.Began, To: s.Ended}) {
		owned := slices.ContainsFunc(r.Applied, func(applied record.Ref) bool { return Owns(applied, v) })
		wasKept := slices.ContainsFunc(kept, func(child record.Version) bool {
			return child.Kind == v.Kind && state.NameOf(child.Object()) == state.NameOf(v.Object())
		})
		if before.UID == "" && owned && wasKept && !v.Foreign && bySubject(v) {
			made = append(made, v)
		}
	}
	return made
}

// Resurrection returns a request with which the subject has created an applied object, which it can only have done after that was deleted.
func Resurrection(r *record.Record) (record.Request, record.Ref, bool) {
	for _, request := range r.Requests {
		if request.Status != http.StatusCreated || !request.Writes() {
			continue
		}
		if i := slices.IndexFunc(r.Applied, request.Names); i >= 0 && request.Resource == r.Applied[i].Resource {
			return request, r.Applied[i], true
		}
	}
	return record.Request{}, record.Ref{}, false
}

// ChangedInSampleNamespace returns the objects in the namespace of the applied ones that the subject has changed or deleted while it was working
// on their copies.
func (b *Baseline) ChangedInSampleNamespace(r *record.Record) (touched []record.Version) {
	if len(r.Copies) == 0 {
		return nil
	}
	home, away, last := r.Applied[0].Namespace, r.Copies[0].Namespace, versionsAt(r, r.Fault.Fired)
	for _, v := range r.Versions[len(r.Until(r.Fault.Fired)):] {
		before, known := last[v.UID]
		last[v.UID] = v
		differs := v.IsDeleting() != before.IsDeleting() || slices.ContainsFunc([]string{"/spec", "/data", "/metadata/labels", "/metadata/ownerReferences"}, func(pointer string) bool {
			return !reflect.DeepEqual(FieldOf(before.Content, pointer), FieldOf(v.Content, pointer))
		})
		if !known || !differs || v.Namespace != home {
			continue
		}
		near := r.RequestsIn(record.Period{From: v.At - b.Quiet, To: v.At + b.Quiet})
		wrote := slices.ContainsFunc(near, func(request record.Request) bool {
			wholesale := request.Verb == "deletecollection" && request.Resource == v.Resource
			return request.Writes() && request.Succeeded() && request.Resource == v.Resource && (request.Names(v.Ref) || wholesale) &&
				!b.Own.Has(request) && !request.OnLease() && (!b.Periodic[requestKey(request)] || b.isSteady(before, v))
		})
		if wrote && slices.ContainsFunc(near, func(request record.Request) bool { return strings.HasPrefix(request.Target, away) }) {
			touched = append(touched, v)
		}
	}
	return touched
}

// isSteady reports whether a change is to a field that stays the same in the clean runs.
func (b *Baseline) isSteady(before, after record.Version) bool {
	return slices.ContainsFunc(state.Changed(before.Object(), after.Object()), func(field state.Fact) bool {
		bookkeeping := strings.HasPrefix(field.Path, "status") || field.Path == "metadata.resourceVersion" || field.Path == "metadata.generation"
		return !bookkeeping && !b.Norms[record.Create].Loose[field]
	})
}
