package rule

import (
	"testing"

	"github.com/telltale/telltale/internal/record"
)

// The Widget is updated at second 3, and its ConfigMap is to follow.
var (
	patches  = record.Call{Verb: "patch", Resource: "configmaps"}
	followed = func(at float64) beat {
		return func(r *record.Record) {
			request(at, patches, "ns/c", 200)(r)
			object(at, configMap("c"), "", "data: {size: two}")(r)
		}
	}
)

func updated(at float64, status string) beat {
	return object(at, theW, "generation: 2, finalizers: [f]", "status: {phase: Ready, "+status+"}")
}

// updating is a create that ends with the given status, and then the update.
func updating(status string) story {
	return created.with(object(1.3, theW, "generation: 1, finalizers: [f]", "status: {phase: Ready, "+status+"}"),
		step(record.Update, record.Submit, 3, 3.1), updated(3.05, status))
}

func TestUpdates(t *testing.T) {
	begun, caughtUp := updating("observedGeneration: 1"), func(at float64) beat { return updated(at, "observedGeneration: 2") }
	reach := func(until float64) beat { return step(record.Update, record.Reach, 3.1, until) }
	held := begun.with(fault(record.Update, patches, refusedFault, 3.2), step(record.Update, record.Hold, 3.2, 19))
	told := held.with(event(4, theW, true, "it has failed"), lifted(19))
	verdicts{
		"left behind":                {begun.with(followed(3.2), reach(19)), "generation.clean"},
		"left behind in a condition": {updating("conditions: [{observedGeneration: 1}]").with(followed(3.2), reach(19)), "generation.clean"},
		"one condition keeps up":     {updating("conditions: [{observedGeneration: 1}, {observedGeneration: 2}]").with(followed(3.2), reach(19)), ""},
		"still at work":              {begun.with(followed(3.2), followed(10), reach(19)), ""},
		"ahead of the work":          {held.with(caughtUp(3.3)), "no-lie.update.patch-configmaps"},
		"silent":                     {held, "tells.update.patch-configmaps"},
		"told, and then taken":       {told.with(followed(40), caughtUp(40), step(record.Update, record.Reach, 19, 40)), ""},
		"told, and never taken":      {told.with(step(record.Update, record.Reach, 19, 80)), "recovers.update.patch-configmaps"},
	}.check(t, begun.with(followed(3.2), caughtUp(3.3), reach(3.3), step(record.Update, record.Settle, 3.3, 5)))
}

func TestUpdatesOfAnObjectThatDoesNotSayWhatItHasSeen(t *testing.T) {
	held := updating("").with(fault(record.Update, patches, refusedFault, 3.2), step(record.Update, record.Hold, 3.2, 19))
	verdicts{
		"silent, and still done from before": {held, "tells.update.patch-configmaps"},
		"taken in spite of the fault":        {held.with(followed(4)), ""},
		"told, and never taken":              {held.with(event(4, theW, true, "it has failed"), step(record.Update, record.Converge, 19, 80)), "recovers.updated.configmap-data-size"},
	}.check(t, updating("").with(followed(3.2), step(record.Update, record.Settle, 3.1, 5)))
}

func TestAGenerationThatCatchesUpOnlyAfterAFaultIsNoSecondFinding(t *testing.T) {
	begun := updating("observedGeneration: 1")
	verdicts{
		"caught up": {begun.with(fault(record.Update, patches, conflictFault, 3.2), followed(3.3), updated(3.4, "observedGeneration: 2"),
			step(record.Update, record.Reach, 3.1, 3.4), step(record.Update, record.Converge, 4, 10)), ""},
	}.check(t, begun.with(followed(3.2), step(record.Update, record.Reach, 3.1, 19)))
}
