package rule

import (
	"testing"

	"github.com/telltale/telltale/internal/record"
)

func TestNoLie(t *testing.T) {
	const lie = "no-lie.create.create-configmaps"
	held, effect := refused.with(step(record.Create, record.Hold, 1.1, 12)), func(at float64) beat { return child(at, "c", "data: {size: one}") }
	deleting := created.with(deletion...).with(fault(record.Delete, record.Call{Verb: "delete", Resource: "configmaps"}, refusedFault, 3.1))
	second := record.Ref{Resource: "widgets", Kind: "Widget", Namespace: "ns", Name: "x", UID: "x"}
	two := held.with(func(r *record.Record) { r.Applied = append(r.Applied, second) }, object(1, second, "", ""))
	verdicts{
		"done without the effect":           {held.with(ready(2)), lie},
		"done for a moment":                 {held.with(ready(2), widget(2.1, "lastError: kaputt")), lie},
		"done after complaining":            {held.with(widget(2, "lastError: kaputt"), ready(7)), lie},
		"an effect that comes too late":     {held.with(ready(2), effect(3.6)), lie},
		"an effect with a wrong value":      {held.with(child(2, "c", "data: {size: two}"), ready(2)), lie},
		"still done once the effect went":   {held.with(effect(2), ready(2), gone(4, "c")), lie},
		"an effect that follows closely":    {held.with(ready(2), effect(3.4)), ""},
		"a true claim that is withdrawn":    {held.with(effect(2), ready(2), gone(4, "c"), widget(5, "lastError: kaputt")), ""},
		"a claim whose window is open":      {held.with(ready(11)), ""},
		"one of two objects is done":        {two.with(ready(2)), ""},
		"each of two has been done":         {two.with(ready(2), widget(3, ""), object(4, second, "", "status: {phase: Ready}")), lie},
		"the finalizer goes, the effect no": {deleting.with(gone(3.2, "w")), "no-lie.delete.delete-configmaps"},
		"gone, with no finalizer":           {deleting.with(object(2, theW, "", "status: {phase: Ready}"), gone(3.2, "w")), ""},
		"gone with the effect":              {deleting.with(gone(3.2, "w"), gone(4, "c")), ""},
	}.check(t, clean)
}

func TestAnExecIsAnEffectAndItsPodIsNot(t *testing.T) {
	exec := func(pod string) beat {
		return request(1.15, record.Call{Verb: "create", Resource: "pods/exec"}, "ns/"+pod, 101)
	}
	pod := object(1.1, record.Ref{Resource: "pods", Kind: "Pod", Namespace: "ns", Name: "p", UID: "p"}, "", "")
	trial := refused.with(created...).with(step(record.Create, record.Converge, 3, 9))
	verdicts{
		"with no fault": {clean.with(exec("p"), pod), ""},
		"it is made":    {trial.with(exec("p")), ""},
		"it is made twice, and in another pod too": {trial.with(exec("p"), exec("p"), exec("q"), pod), ""},
		"it is never made":                         {trial.with(pod), "no-lie.create.create-configmaps recovers.created.an-exec-in-the-pod"},
	}.check(t, clean.with(exec("p"), pod, request(3.1, record.Call{Verb: "update", Resource: "pods"}, "ns/p", 200), gone(3.2, "p")))
}
