package judge

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/telltale/telltale/internal/record"
)

func TestRecovers(t *testing.T) {
	const stuck = "recovers.create.create-configmaps"
	once := story{fault(record.Create, creates, record.LostReply, 1.1)}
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

func TestGettingOverAFaultIsNoWrongEnd(t *testing.T) {
	once := story{fault(record.Create, creates, record.LostReply, 1.1), ready(1.5), step(record.Create, record.Converge, 3, 8)}
	sound := once.with(child(1.2, "c", "data: {size: one}"))
	earlier := sound.with(owned(1.1, configMap("first-try"), ""))
	verdicts{
		"a second attempt under a new name": {once.with(child(1.2, "c-2", "data: {size: one}")), ""},
		"a note of the attempt":             {sound.with(object(2, configMap("c"), "annotations: {retried: yes}", "data: {size: one}")), ""},
		"an earlier attempt that is owned":  {earlier, ""},
		"a new name and other content":      {once.with(child(1.2, "c-2", "data: {size: two}")), "no-lie.create.create-configmaps recovers.created.configmap-data-size"},
		"a duplicate with a generated name": {sound.with(owned(1.1, configMap("c-x"), "generateName: c-")), "recovers.created.configmap"},
	}.check(t, clean)
	verdicts{"at strict": {earlier, "recovers.created.configmap"}}.checkStrict(t, clean)
}

func TestACloudsRefusalMayBeFinal(t *testing.T) {
	call := record.Call{Service: "network", Verb: "POST", Resource: "/v2.0/networks"}
	stuck := func(call record.Call, f record.Fault, more ...beat) story {
		return story{fault(record.Create, call, f, 1.1), widget(2, "lastError: kaputt"), step(record.Create, record.Reach, 12, 72)}.with(more...)
	}
	const finding = "recovers.create.network-post-networks"
	verdicts{
		"a 403":                  {stuck(call, record.Refused), ""},
		"a 409":                  {stuck(call, record.Conflict), ""},
		"a 500":                  {stuck(call, record.Failing), finding},
		"and it stops saying so": {stuck(call, record.Refused, widget(70, "")), finding},
		"the apiserver's 403":    {stuck(creates, record.Refused), "recovers.create.create-configmaps"},
	}.check(t, clean)
	verdicts{"at strict": {stuck(call, record.Refused), finding}}.checkStrict(t, clean)
}

func TestWhatKubernetesWouldCollectIsNoLeftover(t *testing.T) {
	end := clean.with(step(record.Delete, record.Converge, 5, 10))
	role := record.Ref{Resource: "clusterroles", Kind: "ClusterRole", Name: "r", UID: "r"}
	space := record.Ref{Resource: "namespaces", Kind: "Namespace", Name: "ns", UID: "ns"}
	grandchild := story{owned(2, configMap("d"), ""), child(2, "e", ""), object(2, configMap("e"), "ownerReferences: [{uid: d}]", "")}
	verdicts{
		"a child and its child":       {end.with(grandchild...), ""},
		"a protected claim":           {end.with(owned(2, configMap("d"), "finalizers: [kubernetes.io/pvc-protection]")), ""},
		"in a namespace that ends":    {end.with(child(2, "d", ""), object(4, space, `deletionTimestamp: "2026-01-01T00:00:00Z"`, "")), ""},
		"a child with a finalizer":    {end.with(owned(2, configMap("d"), "finalizers: [keep]")), "recovers.leftover.configmap"},
		"a child with a second owner": {end.with(child(2, "d", ""), object(2, configMap("d"), "ownerReferences: [{uid: w}, {uid: other}]", "")), "recovers.leftover.configmap"},
		"a cluster-scoped child":      {end.with(owned(2, role, "")), "recovers.leftover.clusterrole"},
		"two kinds":                   {end.with(owned(2, role, ""), child(2, "d", "")), "recovers.leftover.clusterrole recovers.leftover.configmap"},
	}.check(t, clean)
}

func TestOnlyWhatTheSubjectDoesForTheObjectsIsJudged(t *testing.T) {
	lease := record.Ref{Resource: "leases", Kind: "Lease", Namespace: "ns", Name: "beat", UID: "beat"}
	beat := func(at float64) beat {
		return func(r *record.Record) {
			request(at, record.Call{Verb: "patch", Resource: "leases"}, "ns/beat", 200)(r)
			object(at, lease, "", fmt.Sprintf("spec: {holder: me, beats: %v}", at))(r)
		}
	}
	theirs := func(r *record.Record) { r.Versions[len(r.Versions)-1].Foreign = true }
	unnamed := func(r *record.Record) {
		r.Requests = append(r.Requests, record.Request{At: seconds(2), Call: creates, Target: "ns", Anonymous: true})
	}
	ended := created.with(fault(record.Create, creates, record.LostReply, 1.1), step(record.Create, record.Converge, 3, 8))
	verdicts{
		"no heartbeat":                      {ended, ""},
		"a heartbeat that has gone further": {ended.with(every(1.5, 1, 6, beat)), ""},
		"one that outlasts the objects":     {clean.with(every(1.5, 1, 8, beat), step(record.Delete, record.Converge, 5, 10)), ""},
		"an object that it never wrote":     {ended.with(object(2, configMap("root-ca"), "", "")), ""},
		"one that Kubernetes made":          {ended.with(unnamed, object(2, configMap("x"), "", ""), theirs), ""},
		"one that it made with no name":     {ended.with(unnamed, object(2, configMap("x"), "", "")), "recovers.created.configmap"},
	}.check(t, clean.with(every(1.5, 1, 3, beat)), every(1.5, 1, 10, beat))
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
	killed := story{fault(record.Create, creates, record.Killed, 1.1)}.with(elected...).with(created...)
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
	cut := story{informer, func(r *record.Record) { r.Requests[0].Cut = true }, upset(record.Create, "watches", record.Expired, record.Ref{}, 0.9), step(record.Create, record.Resume, 2, 62)}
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
