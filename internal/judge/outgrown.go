package judge

import (
	"slices"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// This file tells a subject whose back-off has outgrown the time for recovering from one that has given up. A work queue doubles its
// pause with each failure, even with those of attempts that a change to a child has brought forward, so a few busy seconds can earn
// minutes. The gaps between such attempts show nothing. Those of a new process, with all else at rest, do.

// These are the subject's own times, so the timeout factor leaves them alone.
const (
	// slowestStart is the longest first pause of the usual work queues.
	slowestStart = time.Second
	// longPause is one that comes only after more retries than a subject that gives up tends to make.
	longPause = 4 * time.Second
)

// Stranded returns the hits for one object after which the subject has not made the call again, if it has not recovered and they are
// enough to have earned such a pause.
func (b *Baseline) Stranded(r *record.Record) []record.Request {
	hits, s := r.Hits(), r.Steps[len(r.Steps)-1]
	if len(hits) == 0 || !r.Trial.Fault.Lasting() || !b.overdue(r, s) {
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

// Persistence reads the times of a call that keeps failing. It returns how many came before the pauses had grown long, or zero, and the
// longest pause up to there.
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

// outgrown reports whether the subject had failed more often than a new process needs for a long pause.
func (b *Baseline) outgrown(r *record.Record) bool {
	failures, _ := Persistence(r.Retries)
	return failures > 0 && len(b.Stranded(r)) > failures
}
