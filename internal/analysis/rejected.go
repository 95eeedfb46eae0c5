package analysis

import (
	"net/http"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/record"
)

// Rejected returns the first of each write in a phase, up to a moment, that the apiserver has turned down as invalid and that no
// later write to the same object has made good.
func (b *Baseline) Rejected(r *record.Record, phase record.Phase, until record.Time) []record.Request {
	began, _ := r.Span(phase)
	return lastingFailures(r, record.Period{From: began, To: until}, func(request record.Request) bool {
		return request.Status == http.StatusUnprocessableEntity && request.OnResource() && b.isRejectedWrite(request)
	})
}

// isRejectedWrite reports whether a server has turned down, for its content, a write that was made for the applied objects.
func (b *Baseline) isRejectedWrite(request record.Request) bool {
	invalid := request.Status == http.StatusUnprocessableEntity || request.Status == http.StatusBadRequest
	return invalid && request.Writes() && !request.Injected && !lostARace(request) && !request.OnEvents() && !b.Own.Has(request)
}

// lastingFailures returns, for each object, the first request of a period that has failed, and after which the subject has not written
// that object or subresource.
func lastingFailures(r *record.Record, p record.Period, failed func(record.Request) bool) (lasting []record.Request) {
	for _, request := range r.RequestsIn(p) {
		sameObject := func(other record.Request) bool {
			return other.Resource == request.Resource && other.Target == request.Target
		}
		switch {
		case request.Writes() && request.Succeeded():
			lasting = slices.DeleteFunc(lasting, sameObject)
		case failed(request) && !slices.ContainsFunc(lasting, sameObject):
			lasting = append(lasting, request)
		}
	}
	return lasting
}

// lostARace reports whether a request that was turned down may be a JSON Patch whose test has failed.
func lostARace(request record.Request) bool {
	return request.Conditional && request.Verb == "patch" && !strings.Contains(request.Reply, " is invalid")
}
