package analysis

import (
	"slices"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// This file distinguishes a subject that is still backing off from one that has given up. A work queue doubles its delay after each
// failure, including failures of attempts that a change to a child triggered early. A few busy seconds can therefore lead to a delay
// of minutes, which the gaps between those attempts do not show. The gaps between the attempts of a new process, while nothing else
// changes, do show how its delay grows.

// These are the subject's own times, so the timeout factor leaves them alone.
const (
	// slowestStart is the longest first pause of the usual work queues.
	slowestStart = time.Second
	// longPause is a delay that is reached only after more retries than a subject that gives up usually makes.
	longPause = 4 * time.Second
)

// AbandonedCalls returns the failed calls for the object that the fault hit last. It returns nil if the subject has recovered, has
// made the call again, or has failed too few times for a back-off to explain the wait.
func (b *Baseline) AbandonedCalls(r *record.Record) []record.Request {
	hits, s := r.Hits(), r.Steps[len(r.Steps)-1]
	if len(hits) == 0 || !r.Fault.Lasting || !b.Overdue(r, s) {
		return nil
	}
	last := hits[len(hits)-1]
	hits = slices.DeleteFunc(hits, func(hit record.Request) bool { return hit.Target != last.Target })
	again := slices.ContainsFunc(r.Requests, func(request record.Request) bool {
		return request.At > last.At && request.Call == last.Call && request.Target == last.Target
	})
	if again || last.At+slowestStart<<min(len(hits)-1, 20) < s.Ended {
		return nil
	}
	return hits
}

// Persistence takes the times of a call that keeps failing. It returns the number of failures before the first long pause, or zero
// if there is no such pause, and the longest pause up to that point.
func Persistence(tries []record.Time) (failures int, longest time.Duration) {
	for i := 1; i < len(tries); i++ {
		pause := tries[i] - tries[i-1]
		if pause >= longPause && longest >= Pause && 2*pause >= 3*longest {
			return i, pause
		}
		longest = max(longest, pause)
	}
	return 0, longest
}

// StillBackingOff reports whether the subject had failed more often than a new process needs for a long pause.
func (b *Baseline) StillBackingOff(r *record.Record) bool {
	failures, _ := Persistence(r.Retries)
	return failures > 0 && len(b.AbandonedCalls(r)) > failures
}
