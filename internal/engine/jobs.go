package engine

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/stage"
)

const (
	usualCost = 500 * time.Millisecond
	// planeCost is about what a plane costs to start; less work than that is not worth a slot.
	planeCost = 3 * time.Second
)

// DefaultProcs is the number of slots unless the user sets it. They mostly wait, so there are more than cores.
func DefaultProcs() int { return min(2*runtime.GOMAXPROCS(0), 8) }

func cost(cases ...*stage.Case) (total time.Duration) {
	for _, c := range cases {
		total += cmp.Or(c.Cost, usualCost)
	}
	return total
}

// BySubject groups cases, in order.
func BySubject(cases []*stage.Case) (groups []Job) {
	index := map[*subjectfile.File]int{}
	for _, c := range cases {
		if _, known := index[c.Subject]; !known {
			index[c.Subject], groups = len(groups), append(groups, nil)
		}
		groups[index[c.Subject]] = append(groups[index[c.Subject]], c)
	}
	return groups
}

// divide makes a job of each group, and splits the longest ones until there are as many jobs as slots. The longest
// jobs come first.
func divide(groups []Job, procs int, sharedCluster bool) (jobs []Job) {
	parts := slices.Repeat([]int{1}, len(groups))
	for count := len(groups); count < procs; count++ {
		best, longest := -1, 2*planeCost
		for i, group := range groups {
			// A subject with fixed ports runs one process at a time, and on a shared cluster one would disturb the other.
			divisible := !bindsPorts(group[0].Subject) && !sharedCluster && parts[i] < len(group)
			if each := cost(group...) / time.Duration(parts[i]); divisible && each > longest {
				best, longest = i, each
			}
		}
		if best >= 0 {
			parts[best]++
		}
	}
	for i, group := range groups {
		jobs = append(jobs, split(group, parts[i])...)
	}
	slices.SortStableFunc(jobs, longestFirst)
	return jobs
}

// split divides cases into n jobs of about equal cost, each in the original order.
func split(cases []*stage.Case, n int) []Job {
	order := make([]int, len(cases))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cost(cases[b]), cost(cases[a])) })
	totals, jobOf := make([]time.Duration, n), make([]int, len(cases))
	for _, i := range order {
		jobOf[i] = slices.Index(totals, slices.Min(totals))
		totals[jobOf[i]] += cost(cases[i])
	}
	jobs := make([]Job, n)
	for i, c := range cases {
		jobs[jobOf[i]] = append(jobs[jobOf[i]], c)
	}
	return jobs
}

func longestFirst(a, b Job) int { return cmp.Compare(cost(b...), cost(a...)) }

// orderPooled returns jobs for pooled planes in the order in which they are to run. It also returns how many slots have enough work
// to justify starting a plane.
func orderPooled(jobs []Job, procs int) (ordered []Job, slots int) {
	ordered = slices.Clone(jobs)
	// Of the last few, the longest go first, so that all end together.
	slices.SortStableFunc(ordered[len(jobs)-min(3*procs, len(jobs)/2):], longestFirst)
	if bindsPorts(jobs[0][0].Subject) {
		return ordered, 1
	}
	return ordered, min(procs, 1+int(cost(slices.Concat(jobs...)...)/(2*planeCost)))
}

// bindsPorts reports whether two processes of a subject may want the same port. A manifest need not declare those of its programs.
func bindsPorts(file *subjectfile.File) bool {
	return len(file.FixedPorts) > 0 || file.Manifest != nil && !file.Isolated
}
