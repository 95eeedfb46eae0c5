package rule

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestRecovers(t *testing.T) {
	const stuck = "recovers.create.create-configmaps"
	once := story{fault(record.Create, creates, lostReplyFault, 1.1)}
	converged := once.with(created...).with(step(record.Create, record.Converge, 3, 8))
	lingering := created.with(deletion...).with(gone(3.2, "w"), step(record.Delete, record.Converge, 5, 10))
	verdicts{
		"never done":                     {once.with(step(record.Create, record.Reach, 2, 62)), stuck},
		"done in the last second":        {once.with(step(record.Create, record.Reach, 2, 62), child(61, "c", "data: {size: one}"), ready(61)), ""},
		"an exit":                        {once.with(exits(2, 1, 0)), ""},
		"exit on exit":                   {once.with(every(2, 1, 4, func(at float64) beat { return func(r *record.Record) { exits(at, 1, 0)(r); restarts(at)(r) } }), exits(7, 1, 0)), stuck},
		"the clean end":                  {converged, ""},
		"an object too many":             {converged.with(child(2, "d", "")), "recovers.created.configmap"},
		"one that goes in time":          {converged.with(child(2, "d", ""), gone(7, "d")), ""},
		"a stale error":                  {converged.with(widget(2, "phase: Ready, lastError: kaputt")), "recovers.stale-error"},
		"an error that is cleared":       {converged.with(widget(2, "phase: Ready, lastError: kaputt"), ready(7)), ""},
		"a stale text in any language":   {converged.with(widget(2, "phase: Ready, note: abgelehnt mit 403")), "recovers.stale-error"},
		"a text left from the failure":   {converged.with(widget(1.15, "note: call failed"), widget(2, "phase: Ready, note: call failed")), "recovers.stale-error"},
		"a stale conflict":               {converged.with(widget(2, "phase: Ready, note: the object has been modified")), "recovers.stale-error"},
		"a word on how it got there":     {converged.with(widget(2, "phase: Ready, note: done after a failed try, failures: 1")), ""},
		"a conflict with no fault":       {created.with(widget(2, "phase: Ready, note: the object has been modified"), step(record.Create, record.Converge, 3, 8)), "recovers.stale-error"},
		"a leftover":                     {lingering, "recovers.leftover.configmap"},
		"no leftover":                    {lingering.with(gone(9, "c")), ""},
		"what it made before the Widget": {lingering.with(gone(9, "c"), child(0.5, "own", "")), ""},
	}.check(t, clean)
}

func TestACloudsRefusalMayBeFinal(t *testing.T) {
	call := record.Call{Service: "network", Verb: "POST", Resource: "/v2.0/networks"}
	stuck := func(call record.Call, f record.Fault, more ...beat) story {
		return story{fault(record.Create, call, f, 1.1), widget(2, "lastError: kaputt"), step(record.Create, record.Reach, 12, 72)}.with(more...)
	}
	const finding = "recovers.create.network-post-networks"
	verdicts{
		"a 403":                  {stuck(call, refusedFault), ""},
		"a 409":                  {stuck(call, conflictFault), ""},
		"a 500":                  {stuck(call, failingFault), finding},
		"and it stops saying so": {stuck(call, refusedFault, widget(70, "")), finding},
		"the apiserver's 403":    {stuck(creates, refusedFault), "recovers.create.create-configmaps"},
	}.check(t, clean)
	verdicts{"at strict": {stuck(call, refusedFault), finding}}.checkStrict(t, clean)
}

func TestADeployedSubjectRecovers(t *testing.T) {
	lease := record.Ref{Resource: "leases.coordination.k8s.io", Kind: "Lease", Namespace: "ns", Name: "leader", UID: "leader"}
	leads := func(at float64, fields string) story {
		return story{request(at, record.Call{Verb: "update", Resource: lease.Resource}, lease.Target(), 200), object(at, lease, "", "spec: {"+fields+"}")}
	}
	shut := func(until float64) beat {
		return func(r *record.Record) {
			r.Applied, r.Versions, r.Steps[1].Ended, r.Steps[1].Obstacle = nil, nil, seconds(until), "the webhook does not answer"
		}
	}
	ending := func(program string) beat {
		return func(r *record.Record) {
			r.Processes = append(r.Processes, record.Process{Program: program, Exit: &record.Exit{At: seconds(2)}})
		}
	}
	deployed, elected := terms, leads(0.5, "leaseTransitions: 0")
	deployed.Deployed = true
	killed := story{fault(record.Create, creates, killedFault, 1.1)}.with(elected...).with(created...)
	verdicts{
		"a new leader":                  {killed.with(leads(2, "leaseTransitions: 1")...).with(step(record.Create, record.Converge, 3, 9)), ""},
		"webhooks that stay down":       {refused.with(shut(72)), "recovers.create.create-configmaps"},
		"a wait for them, cut short":    {refused.with(shut(20)), ""},
		"five exits of five programs":   {killed.with(ending("a"), ending("b"), ending("c"), ending("d"), ending("e")), ""},
		"five exits of one among three": {killed.with(ending("a"), ending("a"), ending("a"), ending("a"), ending("a"), ending("b")), "recovers.create.create-configmaps"},
	}.checkOn(t, deployed, clean.with(elected...), elected)
}

func TestADeletionThatHangs(t *testing.T) {
	deleted := created.with(step(record.Delete, record.Submit, 3, 3))
	verdicts{
		"with no fault":    {deleted.with(step(record.Delete, record.Reach, 3, 64)), "recovers.hanging-deletion"},
		"a slow one":       {deleted.with(gone(50, "c"), gone(63, "w"), step(record.Delete, record.Reach, 3, 64)), ""},
		"a wait cut short": {deleted.with(step(record.Delete, record.Reach, 3, 30)), ""},
		"after a fault":    {deleted.with(refused...).with(step(record.Delete, record.Reach, 3, 64)), "recovers.create.create-configmaps"},
	}.check(t, clean)
}

func TestAWatchThatIsCutMustBeResumed(t *testing.T) {
	watch, list := record.Call{Verb: "watch", Resource: "secrets"}, record.Call{Verb: "list", Resource: "secrets"}
	informer := request(0.5, watch, "", http.StatusOK)
	cut := story{informer, func(r *record.Record) { r.Requests[0].Cut = true }, upset(record.Create, "watches", expiredFault, record.Ref{}, 0.9), step(record.Create, record.Resume, 2, 62)}
	const deaf = "recovers.create.watches"
	verdicts{
		"never again":   {cut, deaf},
		"only one list": {cut.with(request(3, list, "", http.StatusOK)), deaf},
		"turned away":   {cut.with(request(3, watch, "", http.StatusGone)), deaf},
		"watched again": {cut.with(request(3, list, "", http.StatusOK), request(4, watch, "", http.StatusOK)), ""},
		"polled":        {cut.with(every(3, 10, 3, func(at float64) beat { return request(at, list, "", http.StatusOK) })), ""},
	}.check(t, clean.with(informer), informer)
	verdicts{"a watch for one object's sake": {cut, ""}}.check(t, clean.with(informer))
}

func TestADeletedObjectStaysDeleted(t *testing.T) {
	again := request(3.3, record.Call{Verb: "create", Resource: "widgets"}, "ns/w", http.StatusCreated)
	verdicts{"it is made again": {clean.with(again), "recovers.resurrected.widget"}}.check(t, clean)
}

func TestCopiesThatDoNotGetDoneGetANote(t *testing.T) {
	r := created.with(upset(record.Running, "namesake", record.Fault{Kind: "copy-deleted", Sentence: "%s is deleted"}, record.Ref{}, 0), step(record.Running, record.Copy, 3, 18)).record()
	NewWithT(t).Expect(learn(terms, clean, nil).Judge(r, 0).Notes).To(ConsistOf(ContainSubstring("tied to its namespace")))
}
