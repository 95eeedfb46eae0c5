package sweep

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// maxAlike is how many alike objects each get their trials. Of more, the first, the second and the last do.
const maxAlike = 5

// narrowing is a trial, less its fault, for one object of a call.
type narrowing struct {
	record.Trial
	// first says that a fault which fires once hits this object in the call's own trials already.
	first bool
}

// narrowings returns those for a call, from its requests in two clean runs. A call with one object has none. passed
// counts the objects that others stand for.
func narrowings(whole record.Trial, a, b []record.Request, applied []record.Ref) (all []narrowing, passed int) {
	first, second := objectsOf(a), objectsOf(b)
	count := min(len(first), len(second))
	if call := whole.Call; count < 2 || call.Follows() || call.OnEvents() {
		return nil, 0
	}
	if whole.Call.Outside() || slices.Contains(first, "") || !slices.Equal(slices.Sorted(slices.Values(first)), slices.Sorted(slices.Values(second))) {
		for _, i := range sample(count) {
			t := whole
			t.Nth, t.Place = i+1, fmt.Sprint(whole.Place, "@", i+1)
			if i > 0 || !t.Call.Creates() { // all creates from the first on are the call as a whole
				all = append(all, narrowing{t, i == 0})
			}
		}
		return all, count - len(sample(count))
	}
	taken := map[string]bool{}
	for _, target := range samples(first, applied) {
		t := whole
		t.Target, t.Place = target, whole.Place+"@"+unique(printable.Slug(path.Base(target)), target, taken)
		all = append(all, narrowing{t, t.Target == first[0] && t.Target == second[0]})
	}
	return all, len(first) - len(all)
}

// samples returns those of the targets that get trials.
func samples(targets []string, applied []record.Ref) (chosen []string) {
	for _, alike := range classes(targets, applied) {
		for _, i := range sample(len(alike)) {
			chosen = append(chosen, alike[i])
		}
	}
	return chosen
}

// objectsOf returns the distinct objects of a call's requests, in order. One that is created with no name is "".
func objectsOf(requests []record.Request) (targets []string) {
	for _, request := range requests {
		if request.Anonymous && request.Status < http.StatusMultipleChoices {
			targets = append(targets, "")
		} else if !request.Anonymous && !slices.Contains(targets, request.Target) {
			targets = append(targets, request.Target)
		}
	}
	return targets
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
