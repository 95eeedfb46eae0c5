package rule

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/telltale/telltale/internal/record"
)

const lieOnCreate = "no-lie.create.create-configmaps"

func TestDoneBesideAReportOfTheFailureIsNoLie(t *testing.T) {
	held := refused.with(step(record.Create, record.Hold, 1.1, 12))
	verdicts{
		"degraded":           {held.with(widget(2, `phase: Ready, conditions: [{type: Degraded, status: "True"}]`)), ""},
		"still reconciling":  {held.with(widget(2, `phase: Ready, conditions: [{type: Reconciling, status: "True"}]`)), ""},
		"not synced":         {held.with(widget(2, `phase: Ready, conditions: [{type: Synced, status: "False", message: forbidden}]`)), ""},
		"only a remark":      {held.with(widget(2, `phase: Ready, conditions: [{type: Progressing, status: "True", message: forbidden}]`)), lieOnCreate},
		"only a count":       {held.with(widget(2, "phase: Ready, errorCount: 3")), lieOnCreate},
		"and then no longer": {held.with(widget(2, "phase: Ready, lastError: kaputt"), ready(4)), lieOnCreate},
	}.check(t, clean)

	conditions := func(ready, synced int, is string) string {
		return fmt.Sprintf(`conditions: [{type: Ready, status: "True", observedGeneration: %d}, {type: Synced, status: %q, observedGeneration: %d}]`, ready, is, synced)
	}
	begun := updating(conditions(1, 1, "True"))
	failing := begun.with(fault(record.Update, patches, refusedFault, 3.2), step(record.Update, record.Hold, 3.2, 12))
	verdicts{
		"Ready at the old generation": {failing.with(updated(3.3, conditions(1, 2, "Unknown"))), ""},
		"Ready at the new one":        {failing.with(updated(3.3, conditions(2, 2, "True"))), "no-lie.update.patch-configmaps"},
	}.check(t, begun.with(followed(3.2), updated(3.3, conditions(2, 2, "True")), step(record.Update, record.Reach, 3.1, 3.3), step(record.Update, record.Settle, 3.3, 5)))
}

func TestAChildOfAFinishedObjectMayHaveMovedOn(t *testing.T) {
	held := refused.with(step(record.Create, record.Hold, 1.1, 12))
	finished, movedOn := widget(2, `phase: Ready, completionTime: "2026-01-01T00:00:00Z"`), child(1.6, "c", "data: {size: two}")
	verdicts{
		"it had the value":       {held.with(child(1.5, "c", "data: {size: one}"), movedOn, finished), ""},
		"it never had the value": {held.with(movedOn, finished), lieOnCreate},
		"the object goes on":     {held.with(child(1.5, "c", "data: {size: one}"), movedOn, ready(2)), lieOnCreate},
	}.check(t, story{child(1.05, "c", "data: {size: none}")}.with(clean...))
	verdicts{"the field never changes with no fault": {held.with(child(1.5, "c", "data: {size: one}"), movedOn, finished), lieOnCreate}}.check(t, clean)
}

func TestSuccessThatIsClaimedWhileTheFaultLasts(t *testing.T) {
	held := refused.with(wholeHold, fault(record.Create, creates, refusedFault, 9))
	reconciled := func(at float64, is, message string) beat {
		return widget(at, fmt.Sprintf(`conditions: [{type: Reconciled, status: %q, message: %q}, {type: Available, status: "False", reason: NoPods}]`, is, message))
	}
	verdicts{
		"with no report":           {held.with(reconciled(2, "True", "")), lieOnCreate},
		"after a report":           {held.with(reconciled(2, "False", "forbidden"), reconciled(3, "True", ""), reconciled(4, "False", "forbidden")), lieOnCreate},
		"of another write":         {held.with(request(1.9, patches, "ns/d", http.StatusOK), event(2, theW, false, "Updated ConfigMap d")), "tells.create.create-configmaps"},
		"in an Event":              {held.with(event(2, theW, false, "Created ConfigMap c")), lieOnCreate},
		"with a copy of the reply": {held.with(widget(2, `conditions: [{type: Synced, status: "True"}], failed: 1, response: {body: Forbidden}`)), lieOnCreate},
		"with an error beside it":  {held.with(widget(2, `conditions: [{type: Synced, status: "True"}], error: Forbidden`)), ""},
		"a report that stays":      {held.with(reconciled(2, "False", "forbidden")), ""},
		"unknown for each attempt": {held.with(reconciled(2, "False", "forbidden"), reconciled(3, "Unknown", ""), reconciled(4, "False", "forbidden")), ""},
		"beside a Warning":         {held.with(reconciled(2, "True", ""), event(2, theW, true, "forbidden")), ""},
		"of another part":          {held.with(widget(2, `conditions: [{type: SecretReady, status: "True"}]`)), silent},
	}.check(t, clean)
}

func TestAnEffectThatFollowsTheClaim(t *testing.T) {
	put := func(at float64) beat {
		return func(r *record.Record) {
			r.Requests = append(r.Requests, record.Request{At: seconds(at), Call: record.Call{Service: "api", Verb: "PUT", Resource: "/u"}, Target: "/u", Status: 200, Effect: true})
		}
	}
	once := story{fault(record.Create, creates, lostReplyFault, 1.1)}.with(created...)
	verdicts{
		"a moment later": {once.with(put(1.207)), ""},
		"never":          {once, lieOnCreate},
	}.check(t, clean.with(put(1.207)))
	verdicts{
		"as late as with no fault": {once, ""},
		"never":                    {once.with(step(record.Create, record.Converge, 3, 9)), "recovers.created.the-call-api-put-u"},
	}.check(t, clean.with(put(2.9)))
}

func TestARejectedWriteIsALieWithNoFault(t *testing.T) {
	rejected := clean.with(request(1.15, creates, "ns/d", http.StatusUnprocessableEntity))
	warned := rejected.with(event(1.16, theW, true, "d is invalid"))
	const finding = "no-lie.rejected.create-configmaps"
	verdicts{
		"without a word": {rejected, finding},
		"and made good":  {rejected.with(request(1.16, creates, "ns/d", http.StatusCreated)), ""},
		"and said so":    {rejected.with(widget(2, "phase: Ready, lastError: d is invalid")), ""},
		"only a Warning": {warned, ""},
	}.check(t, clean)
	verdicts{"only a Warning": {warned, finding}}.checkStrict(t, clean)
	verdicts{"in every clean run": {rejected, finding}}.check(t, rejected)
}

func TestAClaimThatCameBeforeTheFaultMayBeWithdrawn(t *testing.T) {
	early := story{ready(1.05)}.with(refused...).with(step(record.Create, record.Hold, 1.1, 12))
	admits := widget(4, "phase: Ready, lastError: forbidden")
	verdicts{"soon": {early.with(admits), ""}, "never": {early, lieOnCreate}}.check(t, clean)

	unstamped := refused.with(step(record.Create, record.Hold, 1.1, 12), child(1.1, "c", "data: {size: one}"), ready(2))
	verdicts{"so may one that lacks only an annotation": {unstamped.with(admits), ""}, "and it must be": {unstamped, lieOnCreate}}.
		check(t, clean.with(object(1.15, configMap("c"), "annotations: {hash: a}", "data: {size: one}")))
}
