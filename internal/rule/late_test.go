package rule

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

const unrecovered = "recovers.create.create-configmaps"

var outageFault = record.Fault{
	Kind: "outage", Sentence: "%s is unavailable (503)", Traits: record.Traits{Lasting: true, Prolonged: true}, Status: http.StatusServiceUnavailable,
}

// patientJudge has the terms of a workload that gives no times of its own.
func patientJudge(strict bool) *Judge {
	patient := terms
	patient.RecoverSkipping, patient.RecoverRetrying, patient.TellRetrying = analysis.LongestBackOff, analysis.MostPatientRetry, analysis.MostPatientClient
	patient.Strict = strict
	return learn(patient, clean, nil)
}

func violation(id string, more ...OmegaMatcher) OmegaMatcher {
	return And(append(more, WithTransform(Violation.ID, Equal(id)))...)
}

// expectDisputed checks that a story has one violation, which is waived at core and counts at strict.
func expectDisputed(t *testing.T, s story, want OmegaMatcher) {
	t.Helper()
	g, core, strict := NewWithT(t), patientJudge(false).Judge(s.record(), 0), patientJudge(true).Judge(s.record(), 0)
	g.Expect(core.Violations).To(BeEmpty())
	g.Expect(core.Waived).To(ConsistOf(want))
	g.Expect(strict.Violations).To(ConsistOf(want))
}

// failsUntil is a lasting fault that the subject reports at once.
func failsUntil(f record.Fault, at float64) story {
	return story{fault(record.Create, creates, f, 1.1), widget(2, "lastError: kaputt"), step(record.Create, record.Hold, 1.1, at), lifted(at)}
}

// recoversAfter has the subject be done so long after the end of such a fault.
func recoversAfter(f record.Fault, lift, wait float64) story {
	return failsUntil(f, lift).with(child(lift+wait, "c", "data: {size: one}"), ready(lift+wait), step(record.Create, record.Reach, lift, lift+wait))
}

// toldAt has the subject repeat a refused call every six seconds, and report it only then.
func toldAt(at float64) story {
	retries := every(1.1, 6, int(at/6)+1, func(at float64) beat { return fault(record.Create, creates, refusedFault, at) })
	return story{retries, widget(at, "lastError: forbidden"), step(record.Create, record.Hold, 1.1, at+1)}
}

func TestSlowRecoveryIsDisputedUnlessAnOutageHasEarnedIt(t *testing.T) {
	expectDisputed(t, recoversAfter(refusedFault, 12, 300),
		violation(unrecovered, HaveField("Got", "only after 5m0s"), HaveField("Disputed", "it recovers only after about 5 min")))
	expectDisputed(t, recoversAfter(outageFault, 61, 300), violation(unrecovered, HaveField("Got", "only after 5m0s")))
	for name, s := range map[string]story{"in time": recoversAfter(refusedFault, 12, 59), "earned": recoversAfter(outageFault, 1801, 1000)} {
		NewWithT(t).Expect(patientJudge(true).Judge(s.record(), 0)).To(And(HaveField("Judged", true), HaveField("Violations", BeEmpty())), name)
	}
}

func TestSlowRepairIsDisputed(t *testing.T) {
	c := configMap("c")
	repaired := created.with(upset(record.Running, "configmap-c", deletedFault, c, 3.5), func(r *record.Record) { r.Faults[0].Victim = c },
		gone(4, "c"), object(604, successor(c), "", ""), step(record.Running, record.Mend, 4, 604))
	expectDisputed(t, repaired, violation("drift.running.configmap-c", HaveField("Got", "only after 10m0s"), HaveField("Disputed", ContainSubstring("10 min"))))
}

func TestStoppingInAnOutageIsDisputedOnlyIfTheObjectSaysSo(t *testing.T) {
	stuck := func(f record.Fault, condition string) story {
		return failsUntil(f, 1801).with(widget(120, "lastError: kaputt, conditions: [{"+condition+"}]"), step(record.Create, record.Reach, 1801, 3001))
	}
	const stalled = `type: Stalled, status: "True"`
	for _, condition := range []string{stalled, `type: Ready, status: "False", reason: TerminalError`} {
		expectDisputed(t, stuck(outageFault, condition), violation(unrecovered, HaveField("Disputed", ContainSubstring("stops trying"))))
	}
	verdicts{
		"it only shows the error": {stuck(outageFault, `type: Ready, status: "False", reason: Unavailable`), unrecovered},
		"it is not stalled":       {stuck(outageFault, `type: Stalled, status: "False"`), unrecovered},
		"something terminates":    {stuck(outageFault, `type: Ready, status: "False", reason: Terminating`), unrecovered},
		"it was no outage":        {stuck(failingFault, stalled), unrecovered},
	}.checkOn(t, patientJudge(false).Terms, clean, nil)
}

func TestTellingOnlyAfterALibrarysRetriesIsDisputed(t *testing.T) {
	expectDisputed(t, toldAt(55.2), violation(silent, HaveField("OnlyLate", true)))
	verdicts{
		"later than any library": {toldAt(200), silent},
		"with no retries":        {refused.with(widget(55.2, "lastError: forbidden"), step(record.Create, record.Hold, 1.1, 56)), silent},
	}.checkOn(t, patientJudge(false).Terms, clean, nil)
	verdicts{"the workload gives a time": {toldAt(55.2), silent}}.check(t, clean)
}

func TestAViolationIsExcusedOnlyByAReplayThatShowsItToBeLate(t *testing.T) {
	stuckFor := func(wait float64) story {
		return failsUntil(refusedFault, 12).with(step(record.Create, record.Reach, 12, 12+wait))
	}
	late := recoversAfter(refusedFault, 12, 300)
	for name, c := range map[string]struct {
		first, replay story
		excused       bool
	}{
		"it recovers late":           {stuckFor(60), late, true},
		"it tells late":              {refused.with(wholeHold), toldAt(55.2), true},
		"it never recovers":          {stuckFor(60), stuckFor(320), false},
		"it recovers in time":        {stuckFor(60), recoversAfter(refusedFault, 12, 5), false},
		"another trial is late":      {stuckFor(60), recoversAfter(failingFault, 12, 300), false},
		"another violation is late":  {stuckFor(60), toldAt(55.2), false},
		"the first run waited, too":  {stuckFor(320), late, false},
		"the first run skipped time": {stuckFor(1200).with(func(r *record.Record) { r.SkipsTime = true }), late, false},
		"its skipping was cut short": {stuckFor(60).with(func(r *record.Record) { r.SkipsTime = true }), late, true},
	} {
		g, j := NewWithT(t), patientJudge(false)
		first, replay := j.Judge(c.first.record(), 0), j.Judge(c.replay.record(), 1)
		g.Expect(first.Violations).To(HaveLen(1), name)
		ExcuseLate([]*Run{&first, &replay})
		g.Expect(len(first.Violations) == 0).To(Equal(c.excused), name)
	}
}
