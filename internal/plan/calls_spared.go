package plan

import (
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/record"
)

// This file says which trials of calls the level core leaves out, because others stand for them.

const (
	onEmptyKinds = "watches on kinds of which there is no object"
	ownLater     = "the subject's own work, which has its trials in the create"
	listedFirst  = "an informer's watch, which is never reached while its list fails"
)

// sparing returns a function that gives the reason for which a trial at one of the sites is left out, if it is.
func sparing(r *record.Record, sites []site) func(site, *fault.Kind) string {
	empty, middle := emptyKinds(r, sites)
	return func(s site, kind *fault.Kind) string {
		call := s.spec.Call()
		switch {
		case s.spec.Own && s.phase != record.Create: // it falls into a later phase only by chance
			return ownLater
		case s.spec.Own && call.IsListOrWatch() && (slices.Contains(middle, call.Resource) || kind == fault.Delayed && slices.Contains(empty, call.Resource)):
			return onEmptyKinds
		case call.Verb == "watch" && kind.Lasting && listsFirst(r, s, sites):
			return listedFirst
		}
		return ""
	}
}

// emptyKinds returns the custom kinds that the subject watches from its start, and of which there is never an object. None has
// anything to delay. Of many, the first, the second and the last stand for those in the middle.
func emptyKinds(r *record.Record, sites []site) (empty, middle []string) {
	used := r.Written()
	for _, ref := range slices.Concat(r.Given, r.Applied) {
		used[ref.Resource] = true
	}
	for _, s := range sites {
		call := s.spec.Call()
		if _, known := used[call.Resource]; !known && s.spec.Own && call.IsListOrWatch() && call.OnCustom() {
			empty = append(empty, call.Resource)
		}
	}
	empty = slices.Compact(slices.Sorted(slices.Values(empty)))
	if len(empty) > maxAlike {
		middle = empty[2 : len(empty)-1]
	}
	return empty, middle
}

// listsFirst reports whether a watch is only ever an informer's, whose list has trials of its own.
func listsFirst(r *record.Record, watch site, sites []site) bool {
	list, lists := record.Call{Verb: "list", Resource: watch.spec.Resource}, 0
	for _, request := range r.Requests {
		if request.Call == list && request.AnyVersion {
			lists++
		} else if request.Call == watch.spec.Call() {
			lists--
		}
		if lists < 0 {
			return false
		}
	}
	return slices.ContainsFunc(sites, func(s site) bool { return s.spec.Call() == list && s.phase == watch.phase })
}
