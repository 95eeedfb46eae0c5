package trial

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// backOffGrowth is how long pauses that double may need to grow long, whatever the timeout factor.
const backOffGrowth = 20 * time.Second

// measureRetries restarts a subject that may be backing off, puts the last fault back, and returns the times at which that hits. The
// record is complete by then, so no rule sees anything else of this.
func (r *runner) measureRetries(ctx context.Context, whole *record.Record) (tries []record.Time, err error) {
	latest := r.LatestFaults()
	if len(latest) == 0 {
		return nil, nil
	}
	last := latest[len(latest)-1]
	abandoned := r.Baseline.AbandonedCalls(whole.About(slices.Index(r.Faults, last)))
	if len(abandoned) == 0 {
		return nil, nil
	}
	again := &env.Fault{Fault: record.Fault{Kind: last.Kind, Sentence: last.Sentence, Site: last.Site, Traits: last.Traits, Status: last.Status}, Spec: last.Spec}
	again.Nth, again.Target = 0, abandoned[0].Target
	r.Logf("the trial is over; to see whether the subject retries, it is restarted under the same fault")
	r.Conclude()
	r.Subject.Kill()
	r.AddFault(again)
	if err := fault.Inject(ctx, r.Env, r.NextFault()); err != nil {
		return nil, err
	}
	tried := func(now *record.Record) bool {
		tries = nil
		for _, hit := range now.Hits() {
			tries = append(tries, hit.At)
		}
		return len(tries) > 0
	}
	hit, err := r.Await(ctx, r.Timing.Answer(), tried)
	if hit {
		_, err = r.Await(ctx, backOffGrowth+r.Baseline.Hold, func(now *record.Record) bool {
			tried(now)
			failures, longest := analysis.Persistence(tries)
			return failures > 0 || now.End-tries[len(tries)-1] > 2*longest+r.Baseline.Linger
		})
	}
	if errors.Is(err, env.ErrSubjectGone) {
		err = nil
	}
	return tries, cmp.Or(err, r.Lift(ctx, []*env.Fault{again}))
}
