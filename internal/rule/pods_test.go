package rule

import (
	"fmt"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/record"
)

// dbPod is a version of a pod of a StatefulSet. Its UID is its name and the number of its incarnation.
func dbPod(at float64, set, uid, image string, ready bool) beat {
	ref := record.Ref{Resource: "pods", Kind: "Pod", Namespace: "ns", Name: uid[:len(uid)-1], UID: types.UID(uid)}
	owner := fmt.Sprintf("generateName: %s-, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %[1]s, uid: %[1]s, controller: true}]", set)
	return object(at, ref, owner, fmt.Sprintf("spec: {containers: [{image: %s}]}, status: {conditions: [{type: Ready, status: %q}]}", image, map[bool]string{true: "True", false: "False"}[ready]))
}

var (
	theDB     = record.Ref{Kind: "StatefulSet", Name: "ns/db"}
	failsPods = record.Fault{Kind: "unready", Sentence: "the pods of %s fail", Traits: record.Traits{HitsChild: true, FailsPods: true}}
)

// heldPending is a create in which the pod of db is Pending for a time, and the Widget is Ready at another.
func heldPending(held, readyAt float64) story {
	return story{
		upset(record.Create, "db", failsPods, theDB, 0.9), child(1.1, "c", "data: {size: one}"), dbPod(1.1, "db", "db-01", "db", false),
		step(record.Create, record.PodsDown, 1, 1+held), lifted(1 + held), dbPod(1.1+held, "db", "db-01", "db", true), ready(readyAt),
		step(record.Create, record.Reach, 1+held, 12), step(record.Create, record.Settle, 12, 18),
	}
}

func podFails(waited float64) story {
	return story{upset(record.Running, "db", failsPods, theDB, 20), dbPod(20.1, "db", "db-01", "db", false), step(record.Running, record.PodsDown, 20, 20+waited)}
}

func TestReadyWithoutPods(t *testing.T) {
	const stays = "drift.running.db.pods"
	failed := heldPending(10, 11.2).with(podFails(60)...)
	twin, warned := failed.with(dbPod(2, "db2", "db2-01", "db", true)), failed.with(event(21, theW, true, "the pod has failed"))
	verdicts{
		"stays Ready":                    {failed, stays},
		"beside a child with other pods": {failed.with(dbPod(2, "web", "web-01", "web", true)), stays},
		"not Ready, and Ready again":     {failed.with(widget(21, "phase: Pending"), ready(22)), stays},
		"no longer Ready":                {failed.with(widget(21, "phase: Pending")), ""},
		"replaces the pod":               {failed.with(gone(21, "db-01"), dbPod(22, "db", "db-02", "db", true)), ""},
		"never waited":                   {heldPending(0.2, 1.2).with(podFails(60)...), ""},
		"the pod was not held for long":  {heldPending(3, 11.2).with(podFails(60)...), ""},
		"no evidence":                    {created.with(podFails(60)...), ""},
		"a wait that was cut off":        {heldPending(10, 11.2).with(podFails(10)...), ""},
		"one of two that are alike":      {twin, ""},
		"only a Warning":                 {warned, ""},
	}.check(t, clean)
	verdicts{"one of two that are alike": {twin, stays}, "only a Warning": {warned, stays}}.checkStrict(t, clean)
}

func TestNeedlessReplacements(t *testing.T) {
	const needless = "churn.replaced.running.db"
	podDeleted := record.Fault{Kind: "pod-deleted", Sentence: "a pod of %s is deleted", Traits: record.Traits{HitsChild: true}}
	once := created.with(dbPod(2, "db", "db-01", "db", true), dbPod(2, "db", "db-11", "db", true), upset(record.Running, "db", podDeleted, theDB, 4),
		func(r *record.Record) { r.Faults[0].Victim = record.Ref{Resource: "pods", UID: "db-01"} },
		gone(4.1, "db-01"), dbPod(4.2, "db", "db-02", "db", true), step(record.Running, record.Settle, 4, 10))
	group := once.with(gone(5, "db-11"), dbPod(5.1, "db", "db-12", "db", true))
	recovered := heldPending(10, 11.2).with(podFails(5)...).with(lifted(25), dbPod(25, "db", "db-01", "db", true), step(record.Running, record.Settle, 25, 35))
	verdicts{
		"replaced once":             {once, ""},
		"replaced twice":            {once.with(gone(5, "db-02"), dbPod(5.1, "db", "db-03", "db", true)), needless},
		"one pod more":              {once.with(dbPod(5, "db", "db-21", "db", true)), needless},
		"the whole group restarts":  {group, ""},
		"left to recover":           {recovered, ""},
		"replaced while it is down": {recovered.with(gone(26, "db-01"), dbPod(26.1, "db", "db-02", "db", true)), ""},
		"replaced once it is well":  {recovered.with(gone(30, "db-01"), dbPod(30.1, "db", "db-02", "db", true)), needless},
	}.check(t, clean)
	verdicts{"the whole group restarts": {group, needless}}.checkStrict(t, clean)
}

func TestChangedByRestart(t *testing.T) {
	secret := record.Ref{Resource: "secrets", Kind: "Secret", Namespace: "ns", Name: "s", UID: "s"}
	set := record.Ref{Resource: "statefulsets.apps", Kind: "StatefulSet", Namespace: "ns", Name: "db", UID: "db"}
	password := func(at float64, value string) beat { return object(at, secret, "", "data: {password: "+value+"}") }
	template := func(at float64, value string) beat { return object(at, set, "", "spec: {template: {hash: "+value+"}}") }
	made := created.with(owned(1.1, secret, ""), password(1.15, "a"), owned(1.1, set, ""), template(1.15, "a"))
	usual := made.with(deletion...).with(gone(3.1, "c"), gone(3.1, "s"), gone(3.1, "db"), gone(3.2, "w"))
	restarted := made.with(step(record.Create, record.Rest, 3, 14), restarts(15),
		upset(record.Running, "subject", record.Fault{Kind: "restarted", Sentence: "%s is restarted", Traits: record.Traits{Restarts: true}}, record.Ref{}, 15),
		step(record.Running, record.Settle, 15, 20))
	rewritten := restarted.with(object(16, configMap("c"), "", "data: {size: two}"))
	verdicts{
		"nothing changes":         {restarted, ""},
		"a new password":          {restarted.with(password(16, "b")), "churn.restart.secret"},
		"a key more":              {restarted.with(password(16, "a, user: u")), ""},
		"a timer changes it":      {restarted.with(password(8, "b"), password(16, "c")), ""},
		"rolled, and rolled back": {restarted.with(template(16, "b"), template(17, "a")), "churn.restart.statefulset"},
		"a child is deleted": {
			restarted.with(request(16, record.Call{Verb: "delete", Resource: "configmaps"}, "ns/c", http.StatusOK), gone(16, "c")), "churn.restart.configmap",
		},
		"another change": {rewritten, ""},
	}.check(t, usual)
	verdicts{"another change": {rewritten, "churn.restart.configmap"}, "nothing changes": {restarted, ""}}.checkStrict(t, usual)
}
