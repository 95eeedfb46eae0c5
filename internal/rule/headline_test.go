package rule

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func judged(s story) *Run { return new(learn(terms, clean, nil).Judge(s.record(), 0)) }

func TestALieQuotesTheConditionThatLies(t *testing.T) {
	status := `phase: Ready, since: "2026-01-02T03:04:05Z", replicas: 2, conditions: [` +
		`{type: Degraded, status: "False", lastTransitionTime: "2026-01-02T03:04:05Z"}, {type: Reconciled, status: "True", reason: Done, message: "all\nfine"}]`
	v := judged(refused.with(widget(1.2, status), step(record.Create, record.Hold, 1.1, 12))).Violations[0]
	NewWithT(t).Expect(v.Headline).To(Equal("Widget w says Reconciled, but ConfigMap c was never created"))
	NewWithT(t).Expect(v.Got).To(HaveSuffix("Widget w has Reconciled=True (Done: all fine), Degraded=False, phase=Ready, replicas=2"))
}

func TestADeletedObjectHasNoFinalizers(t *testing.T) {
	deletes := record.Call{Verb: "delete", Resource: "configmaps"}
	v := judged(created.with(deletion...).with(fault(record.Delete, deletes, refusedFault, 3.1), gone(3.2, "w"))).Violations[0]
	NewWithT(t).Expect(v.Got).To(HaveSuffix("in the end Widget w is gone"))
}

func TestOfSeveralObjectsTheOneThatTheFaultConcernsIsNamed(t *testing.T) {
	other := record.Ref{Resource: "widgets", Kind: "Widget", Namespace: "ns", Name: "c", UID: "other"}
	second := func(r *record.Record) { r.Applied = append(r.Applied, other) }
	run := judged(refused.with(second, object(1, other, "", ""), wholeHold))
	NewWithT(t).Expect(run.Violations[0].Headline).To(Equal("Widget c reports nothing for 15s while create configmaps is refused (403)"))
}

func TestHavingNoStatusJoinsNoFindings(t *testing.T) {
	g := NewWithT(t)
	silentOn := func(resource, status string) *Run {
		return judged(story{fault(record.Create, record.Call{Verb: "create", Resource: resource}, refusedFault, 1.1), widget(1.05, status), wholeHold})
	}
	g.Expect(summary([]*Run{silentOn("pods", ""), silentOn("secrets", "")})).To(HaveLen(2))
	g.Expect(summary([]*Run{silentOn("pods", "phase: Pending"), silentOn("secrets", "phase: Pending")})).To(HaveLen(1))
}

func TestOneSecretInTwoPlacesIsOneFinding(t *testing.T) {
	inOutput := func(secret string) beat {
		return func(r *record.Record) { r.Processes[0].Secrets = []record.Sighting{{Secret: secret}} }
	}
	leaks := clean.with(widget(1.05, ""), holds("status", "a"))
	NewWithT(t).Expect(summary([]*Run{judged(leaks.with(inOutput("a")))})).To(HaveLen(1))
	NewWithT(t).Expect(summary([]*Run{judged(leaks.with(inOutput("b")))})).To(HaveLen(2))
}

func TestAnObjectThatIsMadeAgainIsOneFindingWithItsChildren(t *testing.T) {
	again := theW
	again.UID = "again"
	run := judged(created.with(deletion...).with(
		gone(3.2, "w"), request(3.3, record.Call{Verb: "create", Resource: "widgets"}, "ns/w", 201), object(3.3, again, "", ""), step(record.Delete, record.Converge, 5, 10),
	))
	NewWithT(t).Expect(summary([]*Run{run})).To(ConsistOf(ContainSubstring("[recovers.leftover.configmap recovers.leftover.widget recovers.resurrected.widget]")))
}

func TestTwoPanicsWithOneMessageAreToldApartByTheirStacks(t *testing.T) {
	panicsOn := func(resource, line string) *Run {
		return judged(story{
			fault(record.Create, record.Call{Verb: "create", Resource: resource}, refusedFault, 1.1), step(record.Create, record.Hold, 1.1, 2),
			says(1.2, "panic: runtime error: nil pointer\n\ngoroutine 1 [running]:\nmain.work()\n\t/app/main.go:"+line+" +0x1"), exits(1.2, 2, 0),
		})
	}
	g := NewWithT(t)
	g.Expect(panicsOn("pods", "7").Violations[0].Source.Frames).To(ConsistOf(record.Frame{File: "/app/main.go", Line: 7, Function: "main.work"}))
	g.Expect(summary([]*Run{panicsOn("pods", "7"), panicsOn("secrets", "9"), panicsOn("services", "9")})).To(HaveLen(2))
}
