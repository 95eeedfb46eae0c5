package sweep

import (
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file keeps the plan small, and says what that leaves out. Each reason follows "N trials of".
const (
	alikeObjects = "objects that differ from others only in a number or a name"
	emptyKinds   = "watches on kinds of which there is no object"
	ownLater     = "the subject's own work, which has its trials in the create"
	listedFirst  = "an informer's watch, which is never reached while its list fails"
	sameResume   = "watches that are resumed as in the create"
	disputedAsk  = "what only the level strict asks for"
	neverStale   = "a stale view, since the subject asks only for the present one"
)

func (p *plan) drop(why string, trials int) {
	if trials > 0 {
		p.dropped[why] += trials
	}
}

// spare marks the trials of calls that others stand for.
func (p *plan) spare(r *record.Record) {
	empty, middle := p.emptyKinds(r)
	for i, t := range p.trials {
		switch {
		case t.Own && t.Phase != record.Create: // it falls into a later phase only by chance
			p.trials[i].Spared = ownLater
		case t.Own && t.Call.Follows() && (slices.Contains(middle, t.Call.Resource) || t.Fault == record.Delayed && slices.Contains(empty, t.Call.Resource)):
			p.trials[i].Spared = emptyKinds
		case t.Call.Verb == "watch" && t.Fault.Lasting() && p.listsFirst(r, t):
			p.trials[i].Spared = listedFirst
		}
	}
}

// emptyKinds returns the custom kinds that the subject watches from its start, and of which there is never an object. None has
// anything to delay. Of many, the first, the second and the last stand for those in the middle.
func (p *plan) emptyKinds(r *record.Record) (empty, middle []string) {
	used := r.Written()
	for _, ref := range slices.Concat(r.Given, r.Applied) {
		used[ref.Resource] = true
	}
	for _, t := range p.trials {
		if _, known := used[t.Call.Resource]; !known && t.Own && t.Call.Follows() && t.Call.OnCustom() {
			empty = append(empty, t.Call.Resource)
		}
	}
	if empty = slices.Compact(slices.Sorted(slices.Values(empty))); len(empty) > maxAlike {
		middle = empty[2 : len(empty)-1]
	}
	return empty, middle
}

// listsFirst reports whether a watch is only ever an informer's, whose list has a trial of its own.
func (p *plan) listsFirst(r *record.Record, watch record.Trial) bool {
	list, lists := record.Call{Verb: "list", Resource: watch.Call.Resource}, 0
	for _, request := range r.Requests {
		if request.Call == list && request.AnyVersion {
			lists++
		} else if request.Call == watch.Call {
			if lists--; lists < 0 {
				return false
			}
		}
	}
	return slices.ContainsFunc(p.trials, func(t record.Trial) bool { return t.Call == list && t.Phase == watch.Phase })
}

// leftOut says how many trials a level does not run, and why.
func (p *plan) leftOut(strict bool) string {
	counts := maps.Clone(p.dropped)
	for _, t := range p.trials {
		if t.Spared != "" && !strict {
			counts[t.Spared]++
		}
	}
	var parts []string
	for _, why := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, printable.Count(counts[why], "trial")+" of "+why)
	}
	if len(parts) == 0 {
		return ""
	}
	return "left out of the plan: " + strings.Join(parts, "; ")
}
