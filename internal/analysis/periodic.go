package analysis

import (
	"iter"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// This file finds what a subject repeats without end once the objects are done. That is no work to wait for, and no effect to expect.

// leastEndless is how often something must have happened to count as going on without end.
const leastEndless = 4

// endless reports whether something has happened again and again, with pauses, and is still going on at the end of a time.
func endless(times []record.Time, end record.Time) bool {
	var repeats int
	var last record.Time
	var longestGap time.Duration
	for _, at := range times {
		if repeats == 0 {
			repeats, last = 1, at
		} else if at-last >= Pause {
			repeats, last, longestGap = repeats+1, at, max(longestGap, at-last)
		}
	}
	return repeats >= leastEndless && end-last <= longestGap*5/4
}

// learnPeriodic notes the requests that the long clean run repeats, and the kinds of which it keeps making objects. It returns the
// fields that the run keeps changing.
func (b *Baseline) learnPeriodic(long *record.Record) (fields []state.Fact) {
	watched, bySubject := AfterDone(long, record.Create), Authorship(long, long.End)
	requests, made, changes := map[string][]record.Time{}, map[string][]record.Time{}, map[state.Fact][]record.Time{}
	for _, request := range long.RequestsIn(watched) {
		requests[requestKey(request)] = append(requests[requestKey(request)], request.At)
	}
	for before, v := range changesIn(long, watched) {
		switch {
		case !bySubject(v):
		case before.UID == "":
			made[v.Kind] = append(made[v.Kind], v.At)
		case v.Resource != "":
			for _, field := range state.Changed(before.Object(), v.Object()) {
				field.Applied = long.IsApplied(v.UID)
				changes[field] = append(changes[field], v.At)
			}
		}
	}
	b.Periodic, b.Recurring = endlessKeys(requests, watched.To), endlessKeys(made, watched.To)
	return slices.Collect(maps.Keys(endlessKeys(changes, watched.To)))
}

func endlessKeys[K comparable](times map[K][]record.Time, end record.Time) map[K]bool {
	keys := map[K]bool{}
	for key, all := range times {
		if endless(all, end) {
			keys[key] = true
		}
	}
	return keys
}

// versionsAt is Record.Latest, with the objects that were there from the start and have not changed yet.
func versionsAt(r *record.Record, at record.Time) map[types.UID]record.Version {
	latest := r.Latest(at)
	for _, original := range r.Originals {
		if _, changed := latest[original.UID]; !changed {
			latest[original.UID] = original
		}
	}
	return latest
}

// changesIn yields each change of an object in a period, as the versions before and after it. For a new object, before is zero.
func changesIn(r *record.Record, p record.Period) iter.Seq2[record.Version, record.Version] {
	return func(yield func(before, after record.Version) bool) {
		last := versionsAt(r, p.From)
		for _, v := range r.Until(max(p.From, p.To))[len(r.Until(p.From)):] {
			if !yield(last[v.UID], v) {
				return
			}
			last[v.UID] = v
		}
	}
}

// isRepeat reports whether a clean run's request is one of those that go on without end once the objects are at the end of their phase.
func (b *Baseline) isRepeat(r *record.Record, request record.Request) bool {
	return r.Clean() && b.Periodic[requestKey(request)] && r.Reached(phaseAt(r, request.At), request.At)
}
