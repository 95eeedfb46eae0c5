package rule

import (
	"fmt"
	"testing"

	"github.com/telltale/telltale/internal/record"
)

func TestGettingOverAFaultIsNoWrongEnd(t *testing.T) {
	once := story{fault(record.Create, creates, lostReplyFault, 1.1), ready(1.5), step(record.Create, record.Converge, 3, 8)}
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
	ended := created.with(fault(record.Create, creates, lostReplyFault, 1.1), step(record.Create, record.Converge, 3, 8))
	verdicts{
		"no heartbeat":                      {ended, ""},
		"a heartbeat that has gone further": {ended.with(every(1.5, 1, 6, beat)), ""},
		"one that outlasts the objects":     {clean.with(every(1.5, 1, 8, beat), step(record.Delete, record.Converge, 5, 10)), ""},
		"an object that it never wrote":     {ended.with(object(2, configMap("root-ca"), "", "")), ""},
		"one that Kubernetes made":          {ended.with(unnamed, object(2, configMap("x"), "", ""), theirs), ""},
		"one that it made with no name":     {ended.with(unnamed, object(2, configMap("x"), "", "")), "recovers.created.configmap"},
	}.check(t, clean.with(every(1.5, 1, 3, beat)), every(1.5, 1, 10, beat))
}
