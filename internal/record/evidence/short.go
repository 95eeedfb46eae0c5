package evidence

import (
	"fmt"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/printable"
)

const (
	shortLines   = 12
	shortSummary = 300 // bytes
)

// Short returns about a dozen of the most important entries, in order of time and without Raw. It leaves out the log lane and
// routine entries, folds repeats into their first occurrence, and keeps every distinct fault with the first call that it hits. If there are too many other entries,
// it keeps the first and the last ones, and prefers anything to API calls. The entry before each gap says how many are missing.
func Short(entries []Entry) []Entry {
	story := Fold(slices.DeleteFunc(Sorted(entries), func(e Entry) bool { return e.Routine || e.Lane == Log }))
	keep := choose(story)
	var short []Entry
	for i, folded := range story {
		if !keep[i] {
			continue
		}
		e := Entry{Time: folded.Time, Lane: folded.Lane, Summary: printable.Cut(folded.Summary, shortSummary), Injected: folded.Injected}
		if folded.Count > 1 {
			e.Summary += fmt.Sprintf(" (x%d)", folded.Count)
		}
		gap := 0
		for j := i + 1; j < len(story) && !keep[j]; j++ {
			gap += story[j].Count
		}
		if gap > 0 {
			e.Summary += fmt.Sprintf(" [then %d more]", gap)
		}
		short = append(short, e)
	}
	return short
}

// choose marks the entries that a short timeline has room for.
func choose(story []Folded) []bool {
	keep := make([]bool, len(story))
	room := shortLines
	var calls, others []int
	callKept := false
	for i, e := range story {
		switch {
		case e.Lane == Fault || i == 0:
			keep[i] = true
			room--
			callKept = callKept && !e.Injected // another fault fires
		case e.Injected && !callKept:
			keep[i], callKept = true, true
			room--
		case e.Lane == API:
			calls = append(calls, i)
		default:
			others = append(others, i)
		}
	}
	room = max(room, shortLines/2)
	take := func(from []int, n int) {
		n = min(n, len(from))
		for _, i := range slices.Concat(from[:n/3], from[len(from)-(n-n/3):]) {
			keep[i] = true
		}
		room -= n
	}
	take(others, room-min(len(calls), room/4))
	take(calls, room)
	return keep
}

// Line returns the entry as one printable line, with its time counted from zero.
func (e Entry) Line(zero time.Time) string {
	return fmt.Sprintf("%+.2fs %s", e.Time.Sub(zero).Seconds(), e.text())
}

func (e Entry) text() string {
	return fmt.Sprintf("%-7s %s", printable.Line(string(e.Lane)), printable.Line(e.Summary))
}
