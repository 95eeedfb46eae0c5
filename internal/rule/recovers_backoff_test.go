package rule

import (
	"net/http"
	"slices"
	"testing"

	"github.com/telltale/telltale/internal/record"
)

func TestABackOffThatOutgrowsTheWaitIsNoFindingAtCore(t *testing.T) {
	failed := func(gaps ...float64) story {
		s, at := story{fault(record.Create, creates, refusedFault, 1.1)}, 1.1
		for _, gap := range gaps {
			at += gap / 1000
			s = append(s, fault(record.Create, creates, refusedFault, at))
		}
		return s.with(step(record.Create, record.Reach, 12, 72))
	}
	afresh := func(gaps ...float64) beat {
		return func(r *record.Record) {
			r.Retries = []record.Time{seconds(75)}
			for i, gap := range gaps {
				r.Retries = append(r.Retries, r.Retries[i]+seconds(gap/1000))
			}
		}
	}
	// In milliseconds. The first are those of an operator on a busy machine, whose children keep waking it.
	jumbled := []float64{118, 144, 46, 65, 92, 168, 344, 38, 141, 733, 1063, 74, 192, 135}
	doubling := []float64{5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560, 5120}
	const stuck = "recovers.create.create-configmaps"
	verdicts{
		"fifteen failures, most brought forward": {failed(jumbled...).with(afresh(doubling...)), ""},
		"eight, of a queue that starts at 1 s":   {failed(jumbled[:7]...).with(afresh(1000, 2000, 4000)), ""},
		"too few to have earned the pause":       {failed(jumbled[:9]...).with(afresh(doubling...)), stuck},
		"only changes ever woke it":              {failed(jumbled...).with(afresh()), stuck},
		"and their gaps happened to grow":        {failed(slices.Concat(doubling[:6], jumbled[6:])...).with(afresh()), stuck},
		"it gives up after ten retries":          {failed(jumbled...).with(afresh(doubling[:10]...)), stuck},
		"it retries evenly, and did not":         {failed(jumbled...).with(afresh(5000, 5000, 5000)), stuck},
		"a new process does not make the call":   {failed(jumbled...), stuck},
		"it has tried again, to no avail":        {failed(jumbled...).with(request(20, creates, "ns/c", http.StatusCreated), afresh(doubling...)), stuck},
	}.check(t, clean)
	verdicts{"at strict": {failed(jumbled...).with(afresh(doubling...)), stuck}}.checkStrict(t, clean)
}
