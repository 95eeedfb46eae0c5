package rule

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
)

func contrastOf(s story) *evidence.Contrast {
	b, r := learn(terms, clean, nil), s.record()
	v := b.Judge(r, 0).Violations[0]
	return b.Contrast(r.PerFault()[v.FaultView], clean.record(), clean.record(), v.Focus)
}

func TestAContrastShowsWhereASilentTrialPartsFromTheCleanRun(t *testing.T) {
	g := NewWithT(t)
	c := contrastOf(refused.with(wholeHold, widget(2, "phase: Pending, since: '2026-01-02T03:04:05Z'")))
	g.Expect(c.Object).To(Equal("Widget ns/w"))
	g.Expect(c.Said).To(BeEmpty())
	g.Expect(c.Calls.Items).To(HaveExactElements(
		evidence.CallPair{Phase: "create", Call: "create configmaps ns/c", Clean: "201", Trial: "403 (injected)", Injected: true},
		evidence.CallPair{Phase: "create", Call: "patch widgets/status ns/w", Clean: "200"}))
	created := evidence.Change{Seconds: 1, Text: "created\nfinalizers = [f]"}
	g.Expect(c.Clean.Items).To(HaveExactElements(created, evidence.Change{Seconds: 1.2, Text: "phase = Ready", Only: true}))
	g.Expect(c.Trial.Items).To(HaveExactElements(created,
		evidence.Change{Seconds: 1.1, Text: "the fault fires", Fault: true}, evidence.Change{Seconds: 2, Text: "phase = Pending", Only: true}))
	g.Expect(c.End.Items).To(ContainElement(evidence.Deviation{Text: "ConfigMap ns/c", Lacking: true}))
}

func TestAContrastHasWhatWasSaidAndLeavesOutTheCallsThatWentAsUsual(t *testing.T) {
	g := NewWithT(t)
	c := contrastOf(refused.with(event(1.2, theW, true, "it is forbidden"), widget(1.3, "lastError: forbidden"), child(2, "c", "data: {size: two}"),
		every(2, 0.1, 3, func(at float64) beat {
			return request(at, record.Call{Verb: "patch", Resource: "widgets/status"}, "ns/w", http.StatusOK)
		}), ready(2.5), step(record.Create, record.Reach, 2, 2.5), step(record.Create, record.Settle, 2.5, 4), step(record.Create, record.Converge, 4, 9.1)))
	g.Expect(c.Said).To(HaveExactElements("an Event on Widget ns/w, Reason: it is forbidden", "lastError = forbidden"))
	g.Expect(c.Calls.Items).To(HaveExactElements(HaveField("Trial", "403 (injected), 201")))
	g.Expect(c.Trial.Items).To(ContainElement(HaveField("Text", "phase = Ready\nlastError = (removed)")))
	g.Expect(c.End.Items).To(HaveExactElements(
		evidence.Deviation{Text: "ConfigMap ns/c: data.size = one", Lacking: true}, evidence.Deviation{Text: "ConfigMap ns/c: data.size = two"}))
}
