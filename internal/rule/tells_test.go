package rule

import (
	"testing"

	"github.com/telltale/telltale/internal/record"
)

const silent = "tells.create.create-configmaps"

var wholeHold = step(record.Create, record.Hold, 1.1, 16.2)

func TestTells(t *testing.T) {
	held := refused.with(wholeHold)
	on := func(verb, resource string) story {
		return story{fault(record.Create, record.Call{Verb: verb, Resource: resource}, refusedFault, 1.1), wholeHold}
	}
	long := refused.with(step(record.Create, record.Hold, 1.1, 21))
	verdicts{
		"silence":                      {held, silent},
		"a Normal Event":               {held.with(event(2, theW, false, "Reconciling")), silent},
		"a Warning on another object":  {held.with(event(2, configMap("other"), true, "no")), silent},
		"an error from before":         {held.with(widget(1.05, "lastError: old"), widget(2, "lastError: old, tries: 2")), silent},
		"an error that comes too late": {long.with(widget(16.3, "lastError: forbidden")), silent},
		"a lost race":                  {held.with(widget(2, "lastError: the object has been modified")), silent},
		"a Warning that it always has": {held.with(event(2, theW, true, "try 7 was slow")), silent},
		"told, and taken back":         {long.with(widget(2, "lastError: forbidden"), widget(5, "")), silent},
		"a silent exit with 0":         {held.with(exits(2, 0, 0)), silent},
		"a silent exit with 1":         {held.with(says(2, "I1226 10:00:00.403 403 main.go:403] bye"), exits(2, 1, 0)), silent},
		"no way to add a finalizer":    {on("patch", "widgets"), "tells.create.patch-widgets"},

		"an error in the status":          {held.with(widget(16, "lastError: forbidden")), ""},
		"cleared for each attempt":        {long.with(widget(2, "lastError: a"), widget(3, ""), widget(12, "lastError: a"), widget(13, "")), ""},
		"a Warning":                       {held.with(event(2, theW, true, "it has failed")), ""},
		"a Normal Event with the refusal": {held.with(event(2, theW, false, "got Forbidden")), ""},
		"an exit that logs the cause":     {held.with(says(2, "giving up: 403"), exits(2, 0, 0)), ""},
		"told after a restart":            {held.with(exits(2, 1, 0), restarts(2), widget(3, "lastError: a")), ""},
		"a hold that was cut short":       {refused.with(step(record.Create, record.Hold, 1.1, 9)), ""},
		"done in spite of the fault":      {held.with(child(2, "c", "data: {size: one}"), ready(2)), ""},
		"no way to write the status":      {on("patch", "widgets/status"), ""},
		"no way to write Events":          {on("create", "events"), ""},
		"no way to see the object":        {on("watch", "widgets"), ""},
	}.check(t, clean.with(event(1.1, theW, true, "try 1 was slow")))
}

func TestTellingIsJudgedByEvidence(t *testing.T) {
	table := verdicts{}
	for status, tells := range map[string]bool{
		`message: "ConfigMap anlegen abgelehnt (HTTP 403)"`:                          true,
		`message: "拒否されました: Forbidden"`:                                              true,
		`message: "… the user cannot create …"`:                                      true,
		`message: "answered with HTTP 403"`:                                          true,
		`lastCode: 403`:                                                              true,
		`message: could not create the ConfigMap`:                                    true,
		`message: no permission to create a ConfigMap`:                               true,
		`message: the ConfigMap is not yet there`:                                    false,
		`lastError: kaputt`:                                                          true,
		`lastError: {description: kaputt}`:                                           true,
		`errors: [kaputt]`:                                                           true,
		`phase: Failed`:                                                              true,
		`state: CreateError`:                                                         true,
		`conditions: [{type: Degraded, status: "True"}]`:                             true,
		`conditions: [{type: Progressing, status: "False", reason: ReconcileError}]`: true,
		`conditions: [{type: Ready, status: "False", reason: Abgelehnt}]`:            true,

		`message: optional failover add-on is not installed`:                        false,
		`message: errors are retried automatically`:                                 false,
		`message: creating the ConfigMap`:                                           false,
		`message: "answered with HTTP 204"`:                                         false,
		`message: waiting for 4030 items`:                                           false,
		`failoverMode: manual`:                                                      false,
		`phase: Pending, lastError: "", errorCount: 0`:                              false,
		`lastErrorTime: "2026-01-01T00:00:00.403Z"`:                                 false,
		`failureDomain: a`:                                                          false,
		`conditions: [{type: Degraded, status: "False", reason: NoFailure}]`:        false,
		`conditions: [{type: Ready, status: "False", reason: WaitingForNode}]`:      false,
		`conditions: [{type: Ready, status: "False", message: waiting for a node}]`: false,
	} {
		c := table[status]
		c.story = refused.with(wholeHold, widget(2, status))
		if !tells {
			c.want = silent
		}
		table[status] = c
	}
	table.check(t, clean.with(widget(1.1, `failureDomain: a, message: "answered with HTTP 200"`)))
}

func TestASubjectThatNeverBeginsIsDisputed(t *testing.T) {
	watch := record.Call{Verb: "watch", Resource: "secrets"}
	lazy := story{fault(record.Create, watch, refusedFault, 0.5), wholeHold}
	atStart := lazy.with(func(r *record.Record) { r.Faults[0].Own = true })
	begun := request(2, record.Call{Verb: "patch", Resource: "widgets"}, "ns/w", 200)
	const finding = "tells.create.watch-secrets"
	verdicts{
		"at its start":  {atStart, ""},
		"for an object": {lazy, ""},
		"one of its controllers waits for the cache": {atStart.with(begun), ""},
		"another call, after it has begun":           {refused.with(wholeHold, begun, func(r *record.Record) { r.Faults[0].Own = true }), silent},
	}.check(t, clean)
	verdicts{"a call that the objects need too": {refused.with(wholeHold), ""}}.check(t, clean, request(0.5, creates, "ns/c", 201))
	verdicts{"at its start": {atStart, finding}, "for an object": {lazy, finding}, "one of its controllers waits for the cache": {atStart.with(begun), finding}}.checkStrict(t, clean)
}

func TestALibrarysRetriesAreNoSilenceAtCore(t *testing.T) {
	retried := func(f record.Fault, gap, until float64) story {
		return story{every(1.1, gap, int(until/gap), func(at float64) beat { return fault(record.Create, creates, f, at) }),
			step(record.Create, record.Hold, 1.1, until)}
	}
	late := retried(throttledFault, 1, 25).with(widget(22, "lastError: too many requests"))
	verdicts{
		"told after two rounds of ten": {late, ""},
		"two callers side by side":     {retried(throttledFault, 0.5, 25).with(widget(22, "lastError: too many requests")), ""},
		"never told":                   {retried(throttledFault, 1, 27), silent},
		"a slow back-off":              {retried(failingFault, 6, 37), silent},
		"a 403, which none repeats":    {retried(refusedFault, 1, 17), silent},
	}.check(t, clean)
	verdicts{"told after two rounds of ten": {late, silent}}.checkStrict(t, clean)
}
