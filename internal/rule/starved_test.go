package rule

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func stalled(from, to float64) beat {
	return func(r *record.Record) {
		r.Stalls = append(r.Stalls, record.Period{From: seconds(from), To: seconds(to)})
	}
}

func TestARunThatWasStarvedShowsNothing(t *testing.T) {
	b, silence := learn(terms, clean, nil), refused.with(wholeHold)
	told, lie := silence.with(event(2, theW, true, "it has failed")), refused.with(step(record.Create, record.Hold, 1.1, 12), ready(2))
	stuck := told.with(step(record.Create, record.Reach, 16.2, 77))
	partly := func(first, share float64, times int) beat {
		return every(first, 1, times, func(at float64) beat { return stalled(at, at+share) })
	}
	for name, c := range map[string]struct {
		story   story
		starved bool
	}{
		"silent, with most of the time lost":     {silence.with(partly(1, 0.6, 15)), true},
		"silent, with some of it lost":           {silence.with(partly(1, 0.4, 15)), false},
		"silent, with one stall counted twice":   {silence.with(partly(1, 0.4, 15), partly(1, 0.4, 15)), false},
		"a claim, a stall, and then the effect":  {lie.with(stalled(2.2, 3.2), child(4, "c", "data: {size: one}")), true},
		"a claim, a stall, and no effect":        {lie.with(stalled(2.2, 3.2)), false},
		"a claim, and a stall to the end":        {refused.with(step(record.Create, record.Hold, 1.1, 5), ready(2), stalled(2.2, 4.8)), true},
		"a claim, and a stall once it was a lie": {lie.with(stalled(4, 6)), false},
		"stuck, with most of the time lost":      {stuck.with(partly(16, 0.6, 60)), true},
		"stuck, after a busy start":              {stuck.with(partly(1, 0.6, 15)), false},
		"a pass that was slowed":                 {told.with(partly(1, 0.6, 15)), false},
		"a pass that was all but frozen":         {told.with(stalled(5, 9.8)), true},
		"a clean run that may not have rested":   {clean.with(stalled(1.6, 3)), true},
		"a clean run with a slow start":          {clean.with(stalled(0.1, 0.9)), false},
	} {
		t.Run(name, func(t *testing.T) {
			g, r := NewWithT(t), c.story.record()
			run := b.Judge(r, 0)
			r.Stalls = nil
			g.Expect(run.Starved).To(Equal(c.starved))
			if c.starved {
				g.Expect(run).To(Equal(Run{Trial: r.Name, Clean: r.Clean(), Starved: true}))
			} else {
				g.Expect(run.Violations).To(HaveLen(len(b.Judge(r, 0).Violations)))
			}
		})
	}
}
