package judge

import (
	"slices"
	"time"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/timing"
)

// Terms are what a subject is held to. The times are scaled by the timeout factor already.
type Terms struct {
	// Strict makes findings of what careful maintainers may dispute.
	Strict bool
	// Deployed is set for a subject that runs as in a pod, and so may elect a leader.
	Deployed bool `json:",omitempty"`
	// Tell is how long it has to tell of a lasting fault, and Recover how long to be done, or gone, after one.
	Tell, Recover time.Duration
	// Quiet is how long an effect may come after the claim, and Linger how long the end state may take after that.
	Quiet, Linger time.Duration
	// Hold is how long a refusal lasts at least, and how long a subject at rest is watched.
	Hold time.Duration
	// Lag is by how much a delayed cache lags.
	Lag time.Duration
	// Services are the names of the workload's.
	Services []string `json:",omitempty"`
	// Ignore are the fields that may differ from the clean end state.
	Ignore []string
}

// NewTerms returns the terms with the given times for telling and recovering, and the usual others.
func NewTerms(factor timing.Factor, tell, recovery time.Duration) Terms {
	return Terms{
		Tell: factor.Scale(tell), Recover: factor.Scale(recovery), Quiet: factor.Quiet(), Linger: factor.Reaction() / 2,
		Hold: factor.Scale(10 * time.Second), Lag: factor.Scale(time.Second),
	}
}

// CleanRuns are the runs with no fault: two alike, one in which nothing is applied, and one that stays done for a while.
type CleanRuns struct{ First, Second, Idle, Long *record.Record }

// Baseline is the terms, and what the clean runs have taught. While those run, it has only the terms.
type Baseline struct {
	Terms
	Own   OwnWork
	Norms map[record.Phase]state.Norm
	// Written has the resources that the subject writes, and whether it writes their status.
	Written map[string]bool
	// Usual has all that it says with no fault, as it is and by its gist.
	Usual map[string]bool
	// Hangs is set if a deletion does not end even with no fault. There is nothing to learn from the trials' deletions then.
	Hangs bool
	// Discards has the kinds of which a clean create makes an object and removes it again, and Removes those of which any phase removes one.
	Discards, Removes map[string]bool
	// Habits has the rule and symptom of each violation that needs no fault.
	Habits map[string]bool
}

// Learn makes a baseline.
func Learn(terms Terms, clean CleanRuns) *Baseline {
	b := &Baseline{Terms: terms, Norms: map[record.Phase]state.Norm{}, Usual: map[string]bool{}, Habits: map[string]bool{}}
	b.Discards, b.Removes = map[string]bool{}, map[string]bool{}
	b.Own = b.ownWork(clean.Idle)
	all := []*record.Record{clean.First, clean.Second, clean.Idle, clean.Long}
	for _, r := range all {
		b.Written = b.written(r)
		_, created := r.Span(record.Create)
		for _, v := range r.Versions {
			if r.IsApplied(v.UID) || r.IsGiven(v.UID) {
				b.noteUsual(state.Status(v.Object())...)
			}
			if v.Going() {
				b.Removes[v.Kind], b.Discards[v.Kind] = true, b.Discards[v.Kind] || v.At <= created
			}
		}
		for _, e := range r.Events {
			b.noteUsual(eventField(e))
		}
	}
	b.Hangs = slices.ContainsFunc(all, b.hangs)
	for _, phase := range record.Phases() {
		if began, _ := clean.First.Span(phase); began == 0 {
			continue
		}
		end := func(r *record.Record) state.State {
			_, ended := r.Span(phase)
			return b.stateAt(r, ended)
		}
		b.Norms[phase] = state.Learn(end(clean.First), end(clean.Second), end(clean.Long), terms.Ignore)
	}
	for _, r := range all {
		for _, rule := range rules() {
			for _, v := range rule.check(r, b) {
				b.Habits[rule.Name+" "+v.Symptom] = true
			}
		}
	}
	return b
}

// blame returns the cause of a symptom at a moment. One that the clean runs have too is not the fault's doing.
func (b *Baseline) blame(r *record.Record, rule, symptom string, at record.Time) string {
	if r.FiredBy(at) && !b.Habits[rule+" "+symptom] {
		return r.Trial.Place
	}
	return "clean"
}

// written has the resources that the subject writes in a run or in the clean ones.
func (b *Baseline) written(r *record.Record) map[string]bool {
	written := r.Written()
	for resource, status := range b.Written {
		written[resource] = written[resource] || status
	}
	return written
}

// LagOf is by how much a trial delays a watch. Around a remake that is long enough for the new objects to be acted on meanwhile.
func (b *Baseline) LagOf(t record.Trial) time.Duration {
	if t.Fault != record.Delayed {
		return 0
	} else if t.Phase == record.Remake {
		return 3 * b.Lag
	}
	return b.Lag
}

// LagIn is by how much the subject's view may have been behind in a run.
func (b *Baseline) LagIn(r *record.Record) time.Duration {
	if resume, ok := r.Step(r.Trial.Phase, record.Resume); ok {
		return resume.Ended - r.Fired
	}
	return b.LagOf(r.Trial)
}
