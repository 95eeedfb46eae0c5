package rule

import (
	"fmt"
	"testing"

	"github.com/telltale/telltale/internal/record"
)

func TestChurn(t *testing.T) {
	warns := func(at float64) beat { return event(at, theW, true, "it has failed") }
	writes := func(resource string, status int) func(float64) beat {
		return func(at float64) beat {
			return request(at, record.Call{Verb: "patch", Resource: resource}, "ns/w", status)
		}
	}
	rewrites := func(ref record.Ref, changes bool) func(float64) beat {
		return func(at float64) beat {
			return func(r *record.Record) {
				request(at, record.Call{Verb: "update", Resource: ref.Resource}, ref.Target(), 200)(r)
				if changes {
					object(at+0.01, ref, "ownerReferences: [{uid: w}]", "")(r)
				}
			}
		}
	}
	status, resting := writes("widgets/status", 200), created.with(step(record.Create, record.Rest, 3, 15))
	lease := record.Ref{Resource: "leases.coordination.k8s.io", Kind: "Lease", Namespace: "ns", Name: "l", UID: "l"}
	verdicts{
		"26 Events":                   {refused.with(every(2, 0.3, 26, warns)), "churn.events.create.create-configmaps"},
		"six writes of the status":    {resting.with(every(3, 1.9, 6, status)), "churn.status.clean"},
		"six writes of the object":    {resting.with(every(3, 1, 6, writes("widgets", 200))), "churn.writes.clean"},
		"a child that keeps changing": {resting.with(every(3, 1, 9, rewrites(configMap("c"), true))), "churn.writes.clean"},

		"25 Events":                    {refused.with(every(2, 0, 25, warns)), ""},
		"26 Events in a longer time":   {refused.with(every(2, 0.41, 26, warns)), ""},
		"Events about many objects":    {refused.with(every(2, 0.1, 40, func(at float64) beat { return event(at, configMap(fmt.Sprint(at)), false, "") })), ""},
		"five writes":                  {resting.with(every(3, 0.1, 5, status)), ""},
		"a write every few seconds":    {resting.with(every(3, 2.1, 6, status)), ""},
		"writes just as it gets done":  {resting.with(every(1.3, 0.1, 10, status)), ""},
		"writes that are refused":      {resting.with(every(3, 1, 9, writes("widgets/status", 409))), ""},
		"writes while it is not done":  {resting.with(widget(2, ""), every(3, 1, 9, status)), ""},
		"a child applied as it is":     {resting.with(owned(2, configMap("d"), ""), every(3, 1, 9, rewrites(configMap("d"), false))), ""},
		"a Lease that the object owns": {resting.with(every(3, 1, 9, rewrites(lease, true))), ""},
	}.check(t, clean)
}
