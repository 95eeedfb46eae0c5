package analysis

import (
	"net/http"
	"slices"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// This file counts what the subject makes and deletes in a phase. The end state does not show an object that was made twice, or
// deleted and made again.

// Count is how many objects of a kind the subject has made, and how many it has deleted.
type Count struct{ Made, Deleted int }

// Turnover is what the subject has made and deleted of one kind.
type Turnover struct {
	Made, Deleted []record.Version
	// Usual is the most that a clean run makes and deletes in that phase.
	Usual Count
}

// TurnoverIn returns that of a phase, by kind. It leaves out the subject's own work, and kinds of which it keeps making objects.
func (b *Baseline) TurnoverIn(r *record.Record, phase record.Phase) map[string]Turnover {
	began, ended := r.Span(phase)
	bySubject, all := Authorship(r, ended), map[string]Turnover{}
	for before, v := range changesIn(r, record.Period{From: began, To: ended}) {
		name := state.NameOf(v.Object())
		if r.IsApplied(v.UID) || !bySubject(v) || b.Recurring[v.Kind] || b.isOptional(v.Kind, name) ||
			b.Own.covers(state.Fact{Kind: v.Kind, Name: name}) || (record.Call{Resource: v.Resource}).OnLease() {
			continue
		}
		t := all[v.Kind]
		if before.UID == "" && !v.Foreign && !r.IsGiven(v.UID) && (v.Resource == "" || wasCreatedBySubject(r, v)) {
			t.Made = append(t.Made, v)
		}
		if v.IsDeleting() && !before.IsDeleting() && v.UID != r.Fault.Victim.UID {
			if _, deleted := DeletingRequest(r, v, began); deleted {
				t.Deleted = append(t.Deleted, v)
			}
		}
		if phase != record.Running { // in which a clean run does nothing
			t.Usual = b.Counts[phase.Like()][v.Kind]
		}
		all[v.Kind] = t
	}
	return all
}

func wasCreatedBySubject(r *record.Record, v record.Version) bool {
	return slices.ContainsFunc(r.Requests, func(request record.Request) bool {
		return request.Status == http.StatusCreated && request.Resource == v.Resource && (request.Anonymous || request.Target == v.Target())
	})
}

func (b *Baseline) learnCounts(phase record.Phase, runs ...*record.Record) map[string]Count {
	counts := map[string]Count{}
	for _, r := range runs {
		for kind, t := range b.TurnoverIn(r, phase) {
			counts[kind] = Count{max(counts[kind].Made, len(t.Made)), max(counts[kind].Deleted, len(t.Deleted))}
		}
	}
	return counts
}

// DeletingRequest returns the request, after a moment, with which the subject deleted an object.
func DeletingRequest(r *record.Record, v record.Version, since record.Time) (record.Request, bool) {
	for _, request := range slices.Backward(r.Requests) {
		wholesale := request.Verb == "deletecollection" && request.Resource == v.Resource
		if request.At > since && request.At <= v.At && request.Removes() && request.Succeeded() && (request.Names(v.Ref) || wholesale || v.Resource == "" && request.Outside()) {
			return request, true
		}
	}
	return record.Request{}, false
}
