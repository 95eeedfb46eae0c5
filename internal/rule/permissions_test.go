package rule

import (
	"net/http"
	"testing"

	"github.com/telltale/telltale/internal/record"
)

func TestPermissions(t *testing.T) {
	listing := record.Call{Verb: "list", Resource: "deployments.apps"}
	denied := func(at float64) beat {
		return func(r *record.Record) {
			r.Requests = append(r.Requests, record.Request{At: seconds(at), Call: listing, Status: http.StatusForbidden, Denied: true})
		}
	}
	barred := func(r *record.Record) { r.BlockedByRBAC = true }
	verdicts{
		"done without it": {clean.with(denied(1), denied(2)), "permissions.list-deployments"},
		"a hot loop and a crash, for want of it": {
			story{every(1, 0.01, 99, denied), says(3, "panic: no"), exits(3, 2, 0), step(record.Create, record.Reach, 1, 16), barred}, "permissions.list-deployments",
		},
		"the 403 of a webhook or a quota": {clean.with(request(1, listing, "", http.StatusForbidden)), ""},
		"our own 403":                     {refused.with(step(record.Create, record.Hold, 1.1, 9)), ""},
	}.check(t, clean)
}
