package evidence

import "time"

// Folded is an entry that stands for its repeats too.
type Folded struct {
	Entry
	Count int
	// Last is the time of the last of them.
	Last time.Time
}

// Fold joins repeats into their first occurrence. An entry that recurs after another fault is not a repeat, nor is a line of a log.
// The entries must be in order of time.
func Fold(entries []Entry) (folded []Folded) {
	type key struct {
		lane    Lane
		summary string
		routine bool
	}
	seen := map[key]int{}
	for _, e := range entries {
		k := key{e.Lane, e.Summary, e.Routine}
		if i, ok := seen[k]; ok {
			folded[i].Count, folded[i].Last = folded[i].Count+1, e.Time
			continue
		} else if e.Lane == Fault {
			clear(seen)
		}
		if e.Lane != Log {
			seen[k] = len(folded)
		}
		folded = append(folded, Folded{e, 1, e.Time})
	}
	return folded
}
