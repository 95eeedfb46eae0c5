package analysis

import (
	"cmp"
	"slices"

	"github.com/telltale/telltale/internal/record"
)

// Overdue reports whether a step after a fault waited the whole time for recovering, and its phase still did not end.
func (b *Baseline) Overdue(r *record.Record, s record.Step) bool {
	return s.Action == record.Reach && s.Ended-s.Began >= b.Recover && r.DisturbedBy(s.Ended) && !r.Reached(s.Phase, s.Ended) && !b.LeftBehind(r, s.Ended)
}

// DeletionHangs reports whether a deletion did not finish in time although no fault was active.
func (b *Baseline) DeletionHangs(r *record.Record) bool {
	submit, deleted := r.Step(record.Delete, record.Submit)
	_, ended := r.Span(record.Delete)
	_, fired := r.LastFired(r.End)
	return deleted && submit.Obstacle == "" && !fired && ended-submit.Ended >= b.Recover && !r.Reached(record.Delete, ended)
}

// Unresumed returns the resources whose watch the fault has ended, and that the subject has neither watched again nor begun to poll.
// A watch that was opened for one object does not count, because the subject may no longer need it.
func (b *Baseline) Unresumed(r *record.Record) (resources []string) {
	type informer struct{ program, resource string }
	owed := map[informer]int{} // two lists make up for a watch
	for _, request := range r.Requests {
		switch key := (informer{request.Program, request.Resource}); {
		case request.Cut && b.Own.Has(request):
			owed[key] = 2
		case request.At > r.Fault.Fired && request.Succeeded() && request.IsListOrWatch():
			owed[key]--
			if request.Verb == "watch" {
				delete(owed, key)
			}
		}
	}
	for key, n := range owed {
		if n > 0 {
			resources = append(resources, key.resource)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(resources)))
}

// VersionAtDeletion returns the resource version that a deleted object had when the subject began to delete other objects because of
// it.
func VersionAtDeletion(r *record.Record, resource string) string {
	began, _ := r.Span(record.Delete)
	acted := r.End
	if i := slices.IndexFunc(r.Requests, func(request record.Request) bool { return request.At > began && request.Removes() }); i >= 0 {
		acted = r.Requests[i].At
	}
	var version string
	for _, v := range r.Versions {
		old := slices.Contains(r.Applied, v.Ref) && v.Resource == resource
		// The first version with a deletionTimestamp may be recorded later than the subject's reaction to it.
		if old && v.IsDeleting() && (version == "" || v.At <= acted && !v.Gone) {
			version = cmp.Or(v.Object().GetResourceVersion(), version)
		}
	}
	return version
}
