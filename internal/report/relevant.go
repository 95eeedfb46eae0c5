package report

import (
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/record/evidence"
)

// This file chooses the entries for which a timeline has room.

// listedLog is how many lines of the log around the fault are listed without being asked for.
const listedLog = 12

// picked is an entry that is shown, with the number of entries that were left out before it.
type picked struct {
	evidence.Folded
	gap int
	// near marks one of the listedLog.
	near bool
	// quote marks a line of the log that quotes the fault.
	quote bool
}

// maxQuotes is how many lines that quote the fault are sure of a place.
const maxQuotes = 3

// quotes returns the indexes of the first lines of the log that quote an injected error, and of the finding's own line.
func quotes(entries []evidence.Folded, replies evidence.Replies, pivot time.Time, logLine string) (indexes []int) {
	for i, e := range entries {
		if len(indexes) < maxQuotes && e.Lane == evidence.Log && !e.Time.Before(pivot) && replies.QuotedIn(e.Summary) {
			indexes = append(indexes, i)
		}
	}
	own, _, _ := strings.Cut(logLine, "…") // a long line is shortened
	if i := slices.IndexFunc(entries, func(e evidence.Folded) bool {
		return own != "" && e.Lane == evidence.Log && strings.Contains(e.Summary, own)
	}); i >= 0 {
		indexes = append(indexes, i)
	}
	return indexes
}

func quiet(e evidence.Entry) bool {
	return e.Lane != evidence.Fault && (e.Routine || e.Lane == evidence.Log)
}

// The kinds of entry. Each kind is guaranteed a share of the room.
const (
	faults = iota
	story
	calls
	logLines
	routine
)

var shares = [...]int{faults: 3, story: 3, calls: 2, logLines: 4, routine: 1}

func kindOf(e evidence.Entry) int {
	switch {
	case e.Lane == evidence.Fault || e.Injected:
		return faults
	case e.Lane == evidence.Log:
		return logLines
	case e.Routine:
		return routine
	case e.Lane == evidence.API || e.Lane == evidence.Cloud:
		return calls
	}
	return story
}

// mostRelevant returns the quoting entries, and at most limit others. If the entries of a kind do not all fit, it takes those around
// the pivot and the last few.
func mostRelevant(entries []evidence.Folded, pivot time.Time, quoting []int, limit int) (chosen []picked) {
	var kinds [len(shares)][]int
	for i, e := range entries {
		kinds[kindOf(e.Entry)] = append(kinds[kindOf(e.Entry)], i)
	}
	var room [len(shares)]int
	for left := min(limit, len(entries)); left > 0; {
		for kind, share := range shares {
			n := min(share, left, len(kinds[kind])-room[kind])
			room[kind], left = room[kind]+n, left-n
		}
	}
	kept, near := make([]bool, len(entries)), make([]bool, len(entries))
	set := func(flags []bool, indexes []int, n int) {
		at, _ := slices.BinarySearchFunc(indexes, pivot, func(i int, t time.Time) int { return entries[i].Time.Compare(t) })
		from, to := evidence.Near(at, n, len(indexes))
		for _, i := range indexes[from:to] {
			flags[i] = true
		}
	}
	for kind, indexes := range kinds {
		last := room[kind] / 10
		set(kept, indexes[:len(indexes)-last], room[kind]-last)
		set(kept, indexes[len(indexes)-last:], last)
	}
	set(near, kinds[logLines], listedLog)
	gap := 0
	for i, e := range entries {
		quote := slices.Contains(quoting, i)
		if !kept[i] && !quote {
			gap += e.Count
			continue
		}
		chosen, gap = append(chosen, picked{e, gap, near[i], quote}), 0
	}
	return chosen
}
