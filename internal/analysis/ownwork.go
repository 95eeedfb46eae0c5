package analysis

import (
	"slices"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// OwnWork is what the subject does with no object applied, such as starting up or renewing a heartbeat. It is not attributed to any
// applied object.
type OwnWork struct {
	Requests map[string]bool
	// Facts are those that it makes true or false. A field that it keeps changing has the value "*".
	Facts map[state.Fact]bool
}

// requestKey is the same for the repeats of a request, in one run or in several.
func requestKey(request record.Request) string {
	if request.Informer { // which may get its first list from the watch
		return "follow " + request.Resource
	}
	return request.String() + " " + state.MaskNumbers(request.Target+" "+request.Selector)
}

// failedListKey is for a list that an informer makes with no resource version. Until its watch follows, it looks like a live list.
func failedListKey(request record.Request) string {
	return "failed list " + request.Resource + " " + request.Target + " " + request.Selector
}

// add makes a request part of the work.
func (w OwnWork) add(request record.Request) {
	w.Requests[requestKey(request)] = true
	if request.Informer && request.Verb == "list" && !request.AnyVersion {
		w.Requests[failedListKey(request)] = true
	}
}

// Has reports whether a request is part of the work.
func (w OwnWork) Has(request record.Request) bool {
	return len(w.Requests) > 0 && (w.Requests[requestKey(request)] || request.Verb == "list" && !request.Succeeded() && w.Requests[failedListKey(request)])
}

func (w OwnWork) covers(fact state.Fact) bool {
	if len(w.Facts) == 0 {
		return false
	}
	fact.Name = state.MaskNumbers(fact.Name)
	anyValue := fact
	anyValue.Value = "*"
	return w.Facts[fact] || w.Facts[anyValue]
}

func (b *Baseline) ownWork(idle *record.Record) OwnWork {
	w := OwnWork{Requests: map[string]bool{}, Facts: map[state.Fact]bool{}}
	for _, request := range idle.Requests {
		w.add(request)
	}
	end := b.stateAt(idle, idle.End)
	// A few samples are enough to show which fields keep changing.
	for i := 0; i < len(idle.Versions); i += 1 + len(idle.Versions)/50 {
		for _, s := range []state.State{b.stateAt(idle, idle.Versions[i].At), end} {
			for fact := range s {
				if end[fact] == 0 && fact.Path != "" {
					fact.Value = "*"
				}
				fact.Name = state.MaskNumbers(fact.Name)
				w.Facts[fact] = true
			}
		}
	}
	return w
}

// HitsOnlyOwnWork reports whether each request that the Fault has hit is the subject's own work. A fault on creating ConfigMaps, for
// example, may stop a leader election that uses one, and so never reach the children of the applied objects.
func (b *Baseline) HitsOnlyOwnWork(r *record.Record) bool {
	hits := r.Hits()
	return r.Fault.Own || len(hits) > 0 && !slices.ContainsFunc(hits, func(hit record.Request) bool { return !b.Own.Has(hit) })
}

// Elects reports whether a request is for the Lease with which a deployed subject elects its leader. A subject is meant to exit when
// it loses that Lease, so no fault is aimed at it.
func (b *Baseline) Elects(request record.Request) bool {
	renewsBy := func(verb string) bool {
		return b.Own.Has(record.Request{Call: record.Call{Verb: verb, Resource: request.Resource}, Target: request.Target})
	}
	return b.Deployed && request.OnLease() && (renewsBy("update") || renewsBy("patch"))
}
