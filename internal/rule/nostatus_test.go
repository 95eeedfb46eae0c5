package rule

import (
	"testing"

	"github.com/telltale/telltale/internal/record"
)

func TestAnObjectWithNoStatusIsJudgedByTheEffects(t *testing.T) {
	// finalized gives the Widget a finalizer, and has it count as done for that.
	finalized := func(r *record.Record) {
		widget(1.05, "")(r)
		v := &r.Versions[len(r.Versions)-1]
		v.Object().SetFinalizers([]string{"example.com/toy"})
		v.Done = true
	}
	effect := func(at float64) beat { return child(at, "c", "data: {size: one}") }
	reached := story{finalized, step(record.Create, record.Reach, 1, 1.05), step(record.Create, record.Settle, 1.05, 3)}
	lost := reached.with(fault(record.Create, creates, lostReplyFault, 1.1))
	held := refused.with(finalized, step(record.Create, record.Hold, 1.1, 20))
	verdicts{
		"silent while the effect is missing": {held, "tells.create.create-configmaps"},
		"silent with the effect there":       {held.with(effect(2)), ""},
		"the effect comes late":              {lost.with(effect(30), step(record.Create, record.Converge, 3, 30)), ""},
		"the effect never comes":             {lost.with(step(record.Create, record.Converge, 3, 70)), "recovers.created.configmap"},
	}.check(t, reached.with(effect(1.1)).with(deletion...).with(gone(3.1, "c"), gone(3.2, "w")))
}
