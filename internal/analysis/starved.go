package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// Starved reports whether the machine kept the subject from running for so long that the record cannot be judged. That is so if,
// after the objects were applied, the subject lost nine tenths of any period of the length Linger. In a clean run, it is also so if
// the subject lost nine tenths of a quiet period from which a step concluded that it was at rest.
func (t Terms) Starved(r *record.Record) bool {
	frozen := func(until record.Time, length time.Duration) bool {
		return lost(r, record.Period{From: until - length, To: until}) >= length*9/10
	}
	begun, submitted := r.Step(record.Create, record.Submit)
	if submitted && slices.ContainsFunc(r.Stalls, func(stall record.Period) bool { return stall.To > begun.Ended && frozen(stall.To, t.Linger) }) {
		return true
	}
	return r.Clean() && slices.ContainsFunc(r.Steps, func(s record.Step) bool {
		return (s.Action == record.Settle || s.Action == record.Observe) && frozen(s.Ended, t.Quiet)
	})
}

// Window is the time that a subject had to do something.
type Window struct {
	record.Period
	// Spare is how much longer the period is than the rule requires.
	Spare time.Duration
}

// WindowOf returns the Window between two moments.
func WindowOf(from, to record.Time) Window { return Window{Period: record.Period{From: from, To: to}} }

// LostHalfOf reports whether stalls left the subject at most half of the time that the rule allows it.
func LostHalfOf(r *record.Record, c Window) bool {
	return c.To > c.From && 2*(lost(r, c.Period)-c.Spare) >= c.To-c.From-c.Spare
}

// lost is how much of a period the stalls cover.
func lost(r *record.Record, p record.Period) (total time.Duration) {
	for _, stall := range slices.SortedFunc(slices.Values(r.Stalls), func(a, b record.Period) int { return cmp.Compare(a.From, b.From) }) {
		if from, to := max(stall.From, p.From), min(stall.To, p.To); to > from {
			total, p.From = total+to-from, to
		}
	}
	return total
}
