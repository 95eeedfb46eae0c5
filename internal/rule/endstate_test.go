package rule

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis"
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

func TestAStatusMustHaveItsUsualSubstance(t *testing.T) {
	const usual = "phase: Ready, endpoint: 'w.ns.svc:80', note: all is well, lastOperation: Create, hash: 9f86d081884c, role: primary"
	recovered := refused.with(step(record.Create, record.Hold, 1.1, 2), lifted(2), child(2.1, "c", "data: {size: one}"), step(record.Create, record.Converge, 3, 9))
	ends := func(from, to string) story { return recovered.with(widget(2.2, strings.Replace(usual, from, to, 1))) }
	left := func(text string) story { return ends("phase", text+", phase").with(widget(1.5, text)) }
	verdicts{
		"as usual":                      {ends("", ""), ""},
		"a wrong endpoint":              {ends(":80", ":0"), "recovers.created.widget-status-endpoint"},
		"an empty endpoint":             {ends("w.ns.svc:80", ""), "recovers.created.widget-status-endpoint"},
		"other words":                   {ends("all is well", "up at last"), ""},
		"another history":               {ends("Create", "Reconcile"), ""},
		"another plain word":            {ends("primary", "standby"), ""},
		"a hash that looks like a word": {ends("9f86d081884c", "xyzzy"), ""},
		"no hash":                       {ends(", hash: 9f86d081884c", ""), "recovers.created.widget-status-hash"},
		"another hash":                  {ends("9f86", "0a11"), ""},
		"left, in any language":         {left("hinweis: nicht erlaubt"), "recovers.stale-error"},
		"a word on its progress":        {left("hinweis: still waiting"), ""},
		"a key with a name in it":       {left("cacheKey: configmap-c-1"), ""},
	}.check(t, clean.with(widget(1.3, usual)))
	verdicts{"another plain word": {ends("primary", "standby"), "recovers.created.widget-status-role"}}.checkStrict(t, clean.with(widget(1.3, usual)))
}

func TestAWorkloadCanMakeAnEffectOptional(t *testing.T) {
	lenient := terms
	lenient.Optional = []string{"ConfigMap c*"}
	verdicts{"done without it": {refused.with(wholeHold, ready(2)), ""}}.checkOn(t, lenient, clean, nil)
}

func TestASecondResourceOnAServiceIsCounted(t *testing.T) {
	user := func(at float64, id types.UID) beat {
		return func(r *record.Record) {
			r.Versions = append(r.Versions, record.Version{At: seconds(at), Ref: record.Ref{Kind: "api users", UID: id}, Inferred: true})
		}
	}
	twice := story{fault(record.Create, creates, lostReplyFault, 1.1)}.with(created...).with(user(1.1, "1"), user(1.15, "2"), step(record.Create, record.Converge, 3, 9))
	read := request(1.15, record.Call{Service: "api", Verb: "GET", Resource: "/users/{id}"}, "/users/1", 200)
	verdicts{"of a kind that it reads back": {twice, "recovers.created.api-users"}}.check(t, clean.with(user(1.1, "1"), read))
	verdicts{"of a kind that may be a log": {twice, ""}}.check(t, clean.with(user(1.1, "1")))
	verdicts{"of a kind that may be a log": {twice, "no-harm.create.create-configmaps"}}.checkStrict(t, clean.with(user(1.1, "1")))
}

func TestTheEndStateWaitsForARetryThatIsStillDue(t *testing.T) {
	patches := record.Call{Verb: "patch", Resource: "configmaps"}
	hit := func(at float64) beat { return fault(record.Create, patches, failingFault, at) }
	done := story{ready(21), step(record.Create, record.Reach, 21, 22)}
	for name, c := range map[string]struct {
		story story
		want  float64
	}{
		"it was backing off":       {done.with(hit(7), hit(12), hit(20)), 14},
		"the call has got through": {done.with(hit(12), hit(20), request(21.5, patches, "ns/c", 200)), 0},
		"it never tried again":     {done.with(request(2, patches, "ns/c", 200), hit(20)), 0},
		"it has stopped trying":    {done.with(hit(2), hit(3)), 0},
	} {
		if got := analysis.RetryDueWithin(c.story.record()); got != seconds(c.want) {
			t.Errorf("%s: got %s, want %v s", name, got, c.want)
		}
	}
}
