package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// Starved reports whether the machine has kept the subject from running for so long that a record shows nothing, good or bad.
// That is so if it has lost nine tenths of any 5 s once it was at work or, in a clean run, of a silence that was taken for its rest.
func (t Terms) Starved(r *record.Record) bool {
	frozen := func(until record.Time, length time.Duration) bool {
		return lost(r, record.Period{From: until - length, To: until}) >= length*9/10
	}
	begun, submitted := r.Step(record.Create, record.Submit)
	if submitted && slices.ContainsFunc(r.Stalls, func(stall record.Period) bool { return stall.To > begun.Ended && frozen(stall.To, t.Linger) }) {
		return true
	}
	return r.Trial.Clean() && slices.ContainsFunc(r.Steps, func(s record.Step) bool {
		return (s.Action == record.Settle || s.Action == record.Observe) && frozen(s.Ended, t.Quiet)
	})
}

// Chance is the time that a subject had to do something.
type Chance struct {
	record.Period
	// Spare is how much longer that is than the rule asks for.
	Spare time.Duration
}

func chance(from, to record.Time) Chance { return Chance{Period: record.Period{From: from, To: to}} }

// Deprived reports whether the subject has been left with half of the time that it is owed, or less.
func Deprived(r *record.Record, c Chance) bool {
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
