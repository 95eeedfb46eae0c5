package env

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/record"
)

// byRBAC matches the two ways in which roles forbid a call, as against a webhook, a quota or a namespace that is going.
var byRBAC = regexp.MustCompile(`(^|is )forbidden: (User ".*" cannot |user ".*" .* is attempting to grant RBAC permissions not currently held)`)

func apiRequest(c apiproxy.Call) record.Request {
	request := record.Request{Call: record.Call{Verb: c.Route.Verb, Resource: c.Route.Resource}, Status: c.Status, Injected: c.Injected, Reply: cmp.Or(c.Refusal, c.Forbidden, c.Invalid)}
	request.AnyVersion, request.Cut, request.Unversioned = c.AnyVersion, c.Cut, request.Call.Writes() && c.Version == ""
	request.Selector, request.Informer, request.DryRun, request.Conditional = c.Selector, c.Informer, c.DryRun, c.Conditional
	namespace, name := c.Namespace, cmp.Or(c.Name, c.Creates)
	if request.Base() == "namespaces" {
		namespace = "" // the apiserver's parser takes a namespace to be in itself
	}
	request.Target, request.Anonymous = path.Join(namespace, name), request.Creates() && name == ""
	return request
}

// aim returns a function that is shown each request of a site's call, by any proxy, and says whether the fault is to hit it.
// It is hit at most so many times, or with zero always. mark makes a target into what a record has.
func aim(t record.Site, times int, mark func(string) string) func(record.Request) bool {
	var mu sync.Mutex
	var objects []string
	meant := func(request record.Request) bool {
		if t.Nth == 0 {
			return t.Target == "" || t.Target == mark(request.Target)
		}
		n := slices.Index(objects, request.Target) + 1
		if n == 0 || request.Anonymous {
			objects = append(objects, request.Target)
			n = len(objects)
		}
		return n == t.Nth || n > t.Nth && t.Call.Creates() // whose second try may have another name
	}
	hits := 0
	return func(request record.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		if times > 0 && hits == times || !meant(request) {
			return false
		}
		hits++
		return true
	}
}
