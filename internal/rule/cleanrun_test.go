package rule

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// watchedLong is a sound create that is watched for half a minute.
var watchedLong = created[:len(created)-1].with(step(record.Create, record.Settle, 1.2, 31))

func TestASlowLoopIsFoundWithNoFaultAndIsNoEffectToExpect(t *testing.T) {
	app, stamps := configMap("app"), rewrites(configMap("app"), "data: {restartedAt: '2026-01-01T00:00:%02.0fZ'}")
	given := watchedLong.with(existing(app))
	looping := given.with(every(2, 4, 8, stamps))
	verdicts{
		"without end":           {looping, "churn.others.configmap"},
		"and it stops":          {given.with(every(2, 2, 5, stamps)), ""},
		"three times":           {given.with(every(20, 4, 3, stamps)), ""},
		"objects that pile up":  {watchedLong.with(every(2, 4, 8, func(at float64) beat { return child(at, fmt.Sprint("copy-", at), "") })), "churn.piles-up.configmap"},
		"a child with no owner": {watchedLong.with(every(3, 1, 9, rewrites(configMap("c"), "data: {at: t%v}"))), "churn.writes.clean"},
	}.check(t, clean)

	untouched := func(r *record.Record) { rewrites(app, "data: {restartedAt: none%.0s}")(1.1)(r) }
	trial := story{fault(record.Create, creates, lostReplyFault, 1.1), existing(app), untouched}.with(created...).with(step(record.Create, record.Converge, 3, 9))
	verdicts{"a trial that has not seen the loop": {trial, ""}}.check(t, looping.with(untouched))
}

func TestTheCleanRunsSetThePace(t *testing.T) {
	g := NewWithT(t)
	polls := every(2, 2, 15, func(at float64) beat { return request(at, readsLogin, "ns/login", 200) })
	j := learn(terms, watchedLong.with(polls, followed(4.2)), nil)
	g.Expect(j.Periodic).To(HaveLen(1))
	g.Expect(j.Paces[record.Create].Pause).To(BeNumerically("~", 3*time.Second, time.Millisecond))
	r := watchedLong.with(polls).record()
	watched := analysis.AfterDone(r, record.Create)
	g.Expect(j.WorkEnded(r, watched)).To(Equal(watched.From), "it is known to poll")
	g.Expect((&analysis.Baseline{}).WorkEnded(r, watched)).To(Equal(seconds(4)), "the third poll shows that it is one")
}

func TestAnObservedGenerationThatIsDeclaredMustBeWritten(t *testing.T) {
	declared := clean.with(func(r *record.Record) { r.DeclaresGeneration = []string{"Widget"} })
	inConditions := declared.with(widget(2, "phase: Ready, conditions: [{observedGeneration: 1}]"))
	verdicts{
		"never":              {declared, "generation.unwritten.widget"},
		"written":            {declared.with(widget(2, "phase: Ready, observedGeneration: 1")), ""},
		"as a text":          {declared.with(widget(2, `phase: Ready, observedGeneration: "1"`)), ""},
		"only in conditions": {inConditions, ""},
	}.check(t, clean)
	verdicts{"only in conditions": {inConditions, "generation.unwritten.widget"}}.checkStrict(t, clean)
}

func TestAChildWhoseOwnerIsInAnotherNamespace(t *testing.T) {
	far := configMap("far")
	far.Namespace = "other"
	verdicts{
		"is collected":       {clean.with(owned(1.1, far, ""), gone(1.15, "far")), "drift.collected.configmap"},
		"goes with an owner": {clean.with(owned(1.1, configMap("near"), ""), gone(3.3, "near")), ""},
	}.check(t, clean)
}

func TestAFinalizerOnAGivenObjectMustLetItGo(t *testing.T) {
	given := configMap("given")
	held := clean.with(existing(given), func(r *record.Record) { r.Given = []record.Ref{given} },
		object(6, given, `finalizers: [in-use], deletionTimestamp: "2026-01-01T00:00:00Z"`, ""))
	user := configMap("user")
	inUse := held.with(existing(user), func(r *record.Record) { r.Given = []record.Ref{given, user} }, object(1, user, "", "spec: {secretRef: {name: given}}"))
	verdicts{
		"another given object uses it": {inUse.with(step(record.Release, record.Released, 6, 67)), ""},
		"its user is gone":             {inUse.with(gone(5, "user"), step(record.Release, record.Released, 6, 67)), "recovers.finalizer.configmap"},
		"it stays":                     {held.with(step(record.Release, record.Released, 6, 67)), "recovers.finalizer.configmap"},
		"it goes":                      {held.with(gone(66, "given"), step(record.Release, record.Released, 6, 67)), ""},
	}.check(t, clean)
}

func TestDataThatIsKeptWithNoOwnerIsDisputed(t *testing.T) {
	end, claim := clean.with(step(record.Delete, record.Converge, 5, 10)), record.Ref{Resource: "persistentvolumeclaims", Kind: "Claim", Namespace: "ns", Name: "d", UID: "d"}
	kept := end.with(owned(2, claim, ""), object(2.1, claim, "", ""))
	verdicts{"kept": {kept, ""}, "held by a finalizer": {end.with(owned(2, claim, "finalizers: [keep]")), "recovers.leftover.claim"}}.check(t, clean)
	verdicts{"kept": {kept, "recovers.leftover.claim"}}.checkStrict(t, clean)
}
