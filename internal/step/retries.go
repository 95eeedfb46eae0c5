package step

import (
	"time"

	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
)

// growth is how long pauses that double may need to grow long, whatever the timeout factor.
const growth = 20 * time.Second

// retries starts a subject that may be backing off afresh, under the same fault, and returns the times at which that hits.
// The record is complete by then, so no rule sees anything else of this.
func retries(p *player, whole *record.Record) (tries []record.Time) {
	stranded := p.Baseline.Stranded(whole)
	if len(stranded) == 0 {
		return nil
	}
	b, h := p.Baseline, hazardOf(p.Trial, p.Baseline)
	h.Nth, h.Target = 0, stranded[0].Target
	p.recorder.steps = []record.Step{{Phase: p.Trial.Phase, Action: record.Hold}}
	p.Fault("the trial is over; to see whether the subject retries, it is restarted under the same fault")
	p.Conclude()
	p.Subject.Kill()
	p.servers.inject(h, b)
	tried := func(r *record.Record) bool {
		tries = nil
		for _, hit := range r.Hits() {
			if hit.At > whole.End {
				tries = append(tries, hit.At)
			}
		}
		return len(tries) > 0
	}
	if p.await(p.Timing.Answer(), tried) {
		p.await(growth+b.Hold, func(r *record.Record) bool {
			tried(r)
			failures, longest := judge.Persistence(tries)
			return failures > 0 || r.End-tries[len(tries)-1] > 2*longest+b.Linger
		})
	}
	p.servers.lift()
	return tries
}
