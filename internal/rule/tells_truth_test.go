package rule

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

var (
	readsLogin = record.Call{Verb: "get", Resource: "secrets"}
	theX       = record.Ref{Resource: "widgets", Kind: "Widget", Namespace: "ns", Name: "x", UID: "x"}
)

// onLogin is a lasting fault on reading a given Secret, with a reply.
func onLogin(f record.Fault, reply string) story {
	return story{fault(record.Create, readsLogin, f, 1.1), wholeHold, func(r *record.Record) {
		r.Given = []record.Ref{{Resource: "secrets", Kind: "Secret", Namespace: "ns", Name: "login", UID: "login"}}
		r.Requests[0].Target, r.Requests[0].Status, r.Requests[0].Reply = "ns/login", f.Status, reply
	}}
}

func TestACauseThatTheRecordRefutesIsNoTelling(t *testing.T) {
	const finding = "tells.create.get-secrets"
	forbidden, timedOut := onLogin(refusedFault, `secrets "login" is forbidden`), onLogin(failingFault, "etcdserver: request timed out")
	besideTruth := forbidden.with(widget(2, `conditions: [{type: Ready, status: "False", reason: SecretNotFound, message: it is forbidden}]`))
	verdicts{
		"not found, for a 403":        {forbidden.with(widget(2, "phase: Failed, message: Secret login not found")), finding},
		"in a Warning":                {forbidden.with(event(2, theW, true, "the Secret does not exist")), finding},
		"no permission, for a 500":    {timedOut.with(widget(2, "phase: Failed, message: permission denied")), finding},
		"no permission, for a 403":    {forbidden.with(widget(2, "phase: Failed, message: permission denied")), ""},
		"something else is not found": {forbidden.with(widget(2, "phase: Failed, message: the Deployment is not found")), ""},
		"put right in time":           {forbidden.with(widget(2, "phase: Failed, message: Secret not found"), widget(3, "lastError: forbidden")), ""},
		"a child that was not made":   {refused.with(wholeHold, widget(2, "phase: Failed, message: ConfigMap c not found")), ""},
		"beside the real reply":       {besideTruth, ""},
	}.check(t, clean)
	verdicts{"beside the real reply": {besideTruth, finding}}.checkStrict(t, clean)
}

func TestWhatIsUnrelatedIsNoTelling(t *testing.T) {
	leases := onLogin(refusedFault, `User "u" cannot get resource "leases" in API group "coordination.k8s.io" in the namespace "ns"`)
	verdicts{
		"a Warning about something else": {refused.with(wholeHold, event(2, theW, true, "spec.size is deprecated")), silent},
		"one that names the kind":        {refused.with(wholeHold, event(2, theW, true, "kein ConfigMap")), ""},
		"a log line with the API group":  {leases.with(says(2, "k8s.io/client-go: watching coordination.k8s.io in the namespace ns"), exits(2, 0, 0)), "tells.create.get-secrets"},
	}.check(t, clean)
}

func TestEachObjectThatIsHeldUpMustTell(t *testing.T) {
	two := refused.with(wholeHold, func(r *record.Record) { r.Applied = append(r.Applied, theX) }, object(1, theX, "", ""), widget(2, "lastError: forbidden"))
	tied := two.with(object(1.05, theX, "", "spec: {after: w}"))
	verdicts{
		"the other is silent":        {two, silent},
		"both tell":                  {two.with(event(2, theX, true, "forbidden")), ""},
		"the other is done":          {two.with(object(2, theX, "", "status: {phase: Ready}")), ""},
		"it says that it waits":      {two.with(object(2, theX, "", "status: {message: waiting for w}")), ""},
		"it waits, and not for what": {two.with(object(2, theX, "", "status: {message: waiting}")), silent},
		"its spec names the first":   {tied, ""},
	}.check(t, clean)
	verdicts{"its spec names the first": {tied, silent}}.checkStrict(t, clean)
}

func TestSilenceAboutItsOwnFinalizerIsDisputed(t *testing.T) {
	onWidget := func(phase record.Phase, at float64) beat {
		return func(r *record.Record) {
			fault(phase, record.Call{Verb: "patch", Resource: "widgets"}, refusedFault, at)(r)
			r.Requests[len(r.Requests)-1].Target = "ns/w"
		}
	}
	adding := story{object(1, theW, "", ""), onWidget(record.Create, 1.1), wholeHold}
	removing := created.with(step(record.Delete, record.Submit, 3, 3), onWidget(record.Delete, 3.1), step(record.Delete, record.Hold, 3.1, 19))
	verdicts{
		"adding":              {adding, ""},
		"removing":            {removing, ""},
		"another write of it": {story{onWidget(record.Create, 1.1), wholeHold}, "tells.create.patch-widgets"},
	}.check(t, clean)
	verdicts{"adding": {adding, "tells.create.patch-widgets"}, "removing": {removing, "tells.delete.patch-widgets"}}.checkStrict(t, clean)
}

func TestSilenceCountsFromWhatTheCleanRunNeeds(t *testing.T) {
	begun := created.with(step(record.Delete, record.Submit, 3, 3))
	held := func(until float64) story {
		return begun.with(fault(record.Delete, readsLogin, refusedFault, 3.1), step(record.Delete, record.Hold, 3.1, until))
	}
	verdicts{
		"as slow as ever": {held(35).with(gone(34, "c"), gone(34, "w")), ""},
		"slower":          {held(55), "tells.delete.get-secrets"},
	}.check(t, begun.with(gone(34, "c"), gone(34, "w"), step(record.Delete, record.Reach, 3, 34), step(record.Delete, record.Settle, 34, 39)))
}

func TestALiveListIsNotTheInformersWork(t *testing.T) {
	lists := record.Call{Verb: "list", Resource: "secrets"}
	informer := func(r *record.Record) {
		r.Requests = append(r.Requests, record.Request{At: 1, Call: lists, Status: 200, Informer: true})
	}
	g, own := NewWithT(t), learn(terms, clean, story{informer}).Own
	g.Expect(own.Has(record.Request{Call: lists, Informer: true})).To(BeTrue())
	g.Expect(own.Has(record.Request{Call: lists, Status: 403})).To(BeTrue(), "its watch never followed")
	g.Expect(own.Has(record.Request{Call: lists, Status: 200})).To(BeFalse())
	g.Expect(own.Has(record.Request{Call: lists, Target: "ns", Status: 403})).To(BeFalse())
}

func TestAWarningThatNamesTheObjectUnderTheFaultTellsThoughACleanRunHasIt(t *testing.T) {
	given := func(r *record.Record) {
		r.Given = append(r.Given, record.Ref{Resource: "stores.example.com", Kind: "Store", Namespace: "ns", Name: "main", UID: "main"})
	}
	waits := event(1.15, theW, true, `Store "main" is not ready`)
	under := func(call record.Call) story {
		return story{given, fault(record.Create, call, refusedFault, 1.1), waits, wholeHold}
	}
	verdicts{
		"on that object": {under(record.Call{Verb: "patch", Resource: "stores.example.com/status"}), ""},
		"on another":     {under(creates), silent},
	}.check(t, clean.with(given, waits))
}
