package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/record"
)

// This file chooses, among many objects that are alike, the few that get trials.

// maxAlike is how many alike objects each get their trials. Of more, the first, the second and the last do.
const maxAlike = 5

// samples returns those of the targets that get trials.
func samples(targets []string, applied []record.Ref) (chosen []string) {
	for _, alike := range classes(targets, applied) {
		for _, i := range sample(len(alike)) {
			chosen = append(chosen, alike[i])
		}
	}
	return chosen
}

// sample returns the indexes, among so many alike objects, of those that get trials.
func sample(count int) []int {
	if count > maxAlike {
		return []int{0, 1, count - 1}
	}
	return []int{0, 1, 2, 3, 4}[:count]
}

// classes groups the targets that differ only in numbers and in the names of applied objects. Their order does not depend on
// that of the calls, and has 9 before 10.
func classes(targets []string, applied []record.Ref) (groups [][]string) {
	short := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
	var names []string
	for _, object := range applied {
		names = append(names, regexp.QuoteMeta(object.Name))
	}
	slices.SortFunc(names, func(a, b string) int { return short(b, a) })
	varying, index := regexp.MustCompile(`\b(`+strings.Join(names, "|")+`)\b|\d+`), map[string]int{}
	for _, target := range slices.SortedFunc(slices.Values(targets), short) {
		class := varying.ReplaceAllString(target, "*")
		if _, known := index[class]; !known {
			index[class], groups = len(groups), append(groups, nil)
		}
		groups[index[class]] = append(groups[index[class]], target)
	}
	return groups
}
