package analysis

import (
	"net/http"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/record"
)

// Rejected returns the first of each write in a phase, up to a moment, that the apiserver has turned down as invalid and that no
// later write to the same object has made good.
func (b *Baseline) Rejected(r *record.Record, phase record.Phase, until record.Time) (rejected []record.Request) {
	began, _ := r.Span(phase)
	for _, request := range requestsIn(r, record.Period{From: began, To: until}) {
		if !request.Writes() || !request.OnResource() || request.OnEvents() || request.Injected || b.Own.Has(request) {
			continue
		}
		sameObject := func(other record.Request) bool {
			return other.Resource == request.Resource && other.Target == request.Target
		}
		switch {
		case request.Succeeded():
			rejected = slices.DeleteFunc(rejected, sameObject)
		case request.Status == http.StatusUnprocessableEntity && !lostARace(request) && !slices.ContainsFunc(rejected, sameObject):
			rejected = append(rejected, request)
		}
	}
	return rejected
}

// lostARace reports whether a request that was turned down may be a JSON Patch whose test has failed.
func lostARace(request record.Request) bool {
	return request.Conditional && request.Verb == "patch" && !strings.Contains(request.Reply, " is invalid")
}
