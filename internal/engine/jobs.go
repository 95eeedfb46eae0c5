package engine

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/spec"
)

const (
	usualCost = 500 * time.Millisecond
	// planeCost is about what a worker's plane costs to start; less work than that is not worth a worker.
	planeCost = 3 * time.Second
)

// DefaultProcs is the number of workers unless the user sets it. They mostly wait, so there are more than cores.
func DefaultProcs() int { return min(2*runtime.GOMAXPROCS(0), 8) }

func cost(cases ...spec.Case) (total time.Duration) {
	for _, c := range cases {
		total += cmp.Or(c.Requirement.Cost, usualCost)
	}
	return total
}

// BySubject groups cases, in order.
func BySubject(cases []spec.Case) (groups [][]spec.Case) {
	index := map[*subjectfile.File]int{}
	for _, c := range cases {
		if _, known := index[c.Subject]; !known {
			index[c.Subject], groups = len(groups), append(groups, nil)
		}
		groups[index[c.Subject]] = append(groups[index[c.Subject]], c)
	}
	return groups
}

// divide makes a job of each group, and splits the longest ones until there are as many jobs as workers. The longest
// jobs come first.
func divide(groups [][]spec.Case, config spec.Config, procs int) (jobs []job) {
	parts := slices.Repeat([]int{1}, len(groups))
	for count := len(groups); count < procs; count++ {
		best, longest := -1, 2*planeCost
		for i, group := range groups {
			// A subject with fixed ports runs one process at a time, and on a shared cluster one would disturb the other.
			divisible := !bindsPorts(group[0].Subject) && config.Cluster == nil && parts[i] < len(group)
			if each := cost(group...) / time.Duration(parts[i]); divisible && each > longest {
				best, longest = i, each
			}
		}
		if best >= 0 {
			parts[best]++
		}
	}
	for i, group := range groups {
		for _, cases := range deal(group, parts[i]) {
			jobs = append(jobs, job{Config: config, Cases: cases})
		}
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(cost(b.Cases...), cost(a.Cases...)) })
	return jobs
}

// deal splits cases into n hands of about equal cost, each in the original order.
func deal(cases []spec.Case, n int) [][]spec.Case {
	order := make([]int, len(cases))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cost(cases[b]), cost(cases[a])) })
	totals, handOf := make([]time.Duration, n), make([]int, len(cases))
	for _, i := range order {
		handOf[i] = slices.Index(totals, slices.Min(totals))
		totals[handOf[i]] += cost(cases[i])
	}
	hands := make([][]spec.Case, n)
	for i, c := range cases {
		hands[handOf[i]] = append(hands[handOf[i]], c)
	}
	return hands
}

// queue makes a job of each group of trials, in order, and says how many workers are worth their planes.
func queue(groups [][]spec.Case, config spec.Config, procs int) (jobs []job, workers int) {
	for _, group := range groups {
		jobs = append(jobs, job{Config: config, Cases: group})
	}
	// Of the last few, the longest go first, so that all end together.
	last := jobs[len(jobs)-min(3*procs, len(jobs)/2):]
	slices.SortStableFunc(last, func(a, b job) int { return cmp.Compare(cost(b.Cases...), cost(a.Cases...)) })
	if bindsPorts(groups[0][0].Subject) {
		return jobs, 1
	}
	return jobs, min(procs, 1+int(cost(slices.Concat(groups...)...)/(2*planeCost)))
}

// bindsPorts reports whether two processes of a subject may want the same port. A manifest need not declare those of its programs.
func bindsPorts(file *subjectfile.File) bool {
	return len(file.FixedPorts) > 0 || file.Manifest != nil && !file.Isolated
}
