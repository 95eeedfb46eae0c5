package plan

import (
	"fmt"
	"net/http"
	"path"
	"slices"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// narrow returns the sites for single objects of a call, from its requests in two clean runs. A call with one object has none. passed
// counts the objects that others stand for.
func narrow(whole site, a, b []record.Request, applied []record.Ref) (sites []site, passed int) {
	first, second, call := objectsOf(a), objectsOf(b), whole.spec.Call()
	count := min(len(first), len(second))
	if count < 2 || call.IsListOrWatch() || call.OnEvents() {
		return nil, 0
	}
	namesRepeat := !slices.Contains(first, "") && slices.Equal(slices.Sorted(slices.Values(first)), slices.Sorted(slices.Values(second)))
	if call.Outside() || !namesRepeat {
		for _, i := range sample(count) {
			s := whole
			s.spec.Nth, s.object, s.lastingOnly = i+1, fmt.Sprint("@", i+1), i == 0
			if i > 0 || !call.Creates() { // all creates from the first on are the call as a whole
				sites = append(sites, s)
			}
		}
		return sites, count - len(sample(count))
	}
	taken := map[string]bool{}
	for _, target := range samples(first, applied) {
		s := whole
		s.spec.Target, s.lastingOnly = target, target == first[0] && target == second[0]
		s.object = "@" + unique(printable.Slug(path.Base(target)), target, taken)
		sites = append(sites, s)
	}
	return sites, len(first) - len(sites)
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
