package rule

import (
	"net/http"
	"testing"

	"github.com/telltale/telltale/internal/record"
)

var login = record.Ref{Resource: "secrets", Kind: "Secret", Namespace: "ns", Name: "login"}

func withheld(phase record.Phase, at float64) beat {
	return upset(phase, "secret-login", missingFault, login, at)
}

func TestAMissingObjectMustBeNamed(t *testing.T) {
	const unsaid = "tells.create.secret-login"
	held := story{withheld(record.Create, 0.1), wholeHold}
	store := record.Ref{Resource: "stores", Kind: "Store", Namespace: "ns", Name: "s", UID: "s"}
	byChild := held.with(object(2, configMap("c"), "", "status: {message: secret login not found}"))
	verdicts{
		"silence":                      {held, unsaid},
		"waiting, and not for what":    {held.with(widget(2, "message: waiting")), unsaid},
		"failed, and not why":          {held.with(widget(2, "phase: Failed")), unsaid},
		"a Warning about other things": {held.with(event(2, theW, true, "reconcile failed")), unsaid},
		"what it always says":          {held.with(widget(2, "message: reading the Secret login")), unsaid},

		"its name":               {held.with(widget(2, `message: 'cannot find "login"'`)), ""},
		"its kind, in a reason":  {held.with(widget(2, `conditions: [{type: Ready, status: "False", reason: SecretNotFound}]`)), ""},
		"a Normal Event":         {held.with(event(2, theW, false, "waiting for the Secret")), ""},
		"a given object says so": {held.with(func(r *record.Record) { r.Given = []record.Ref{store} }, object(2, store, "", "status: {message: no secret login}")), ""},
		"it is optional":         {held.with(child(2, "c", "data: {size: default}"), ready(2)), ""},
		"only a child says so":   {byChild, ""},
		"an exit that names it":  {held.with(says(2, `secrets "login" not found`), exits(2, 1, 0)), ""},
	}.check(t, clean.with(widget(1.05, "message: reading the Secret login")))
	verdicts{"only a child says so": {byChild, unsaid}}.checkStrict(t, clean)
}

func TestASubjectGoesOnWhenWhatItNeedsArrives(t *testing.T) {
	stuck := story{withheld(record.Create, 0.1), step(record.Create, record.Reach, 11, 71)}
	asks := request(1.1, record.Call{Verb: "get", Resource: "secrets"}, "ns/login", http.StatusNotFound)
	const finding = "recovers.create.secret-login"
	verdicts{
		"it asked for it by name": {stuck.with(asks), finding},
		"a spec names it":         {stuck.with(object(1.1, theW, "", "spec: {secret: login}")), finding},
		"a part of its set-up":    {stuck, ""},
		"done without its child":  {story{withheld(record.Create, 0.1), asks, ready(2), wholeHold}, "no-lie.create.secret-login"},
	}.check(t, clean)
	verdicts{"a part of its set-up": {stuck, finding}}.checkStrict(t, clean)
}

func TestADeletionWithoutWhatItNeeds(t *testing.T) {
	begun := created.with(withheld(record.Delete, 2.9), step(record.Delete, record.Submit, 3, 3), step(record.Delete, record.Hold, 3, 19))
	littered := begun.with(gone(3.2, "w"))
	verdicts{
		"hangs without a word": {begun, "tells.delete.secret-login"},
		"says what it needs":   {begun.with(widget(4, "phase: Ready, message: secret login not found")), ""},
		"does without":         {begun.with(gone(3.1, "c"), gone(3.2, "w")), ""},
		"lets go, and litters": {littered, ""},
	}.check(t, clean)
	verdicts{"lets go, and litters": {littered, "no-lie.delete.secret-login"}}.checkStrict(t, clean)
}
