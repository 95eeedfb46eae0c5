// Package analysis reads facts out of records: whether objects are done, which children and effects they have, what the subject has
// said, and what the clean runs have taught. It has no client, clock or goroutine. Steps wait on these facts, and rules judge by them.
package analysis

import (
	"slices"
	"time"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/timing"
)

// Terms are the limits and settings by which a subject is judged. The times are already scaled by the timeout factor.
type Terms struct {
	// Strict makes findings of what careful maintainers may dispute.
	Strict bool
	// Deployed is set for a subject that runs as in a pod, and so may elect a leader.
	Deployed bool `json:",omitempty"`
	// Tell is how long the subject has to report a lasting fault. Recover is how long the objects have to be done, or gone, after a
	// fault.
	Tell, Recover time.Duration
	// SkipsTime has the idle time of a subject in Go skipped.
	SkipsTime bool `json:",omitempty"`
	// RecoverSkipping takes the place of Recover where time skips, and RecoverRetrying in real time for a subject that may still
	// retry. Both are zero if the workload says how long the subject has.
	RecoverSkipping, RecoverRetrying time.Duration `json:",omitempty"`
	// TellRetrying takes the place of Tell for a subject that keeps making the failed call. It too is zero if the workload has a time.
	TellRetrying time.Duration `json:",omitempty"`
	// Quiet is how long an effect may come after the claim, and Linger how long the end state may take after that.
	Quiet, Linger time.Duration
	// Hold is how long a refusal lasts at least, and how long a subject at rest is watched.
	Hold time.Duration
	// Lag is by how much a delayed cache lags.
	Lag time.Duration
	// Services are the names of the workload's services.
	Services []string `json:",omitempty"`
	// Ignore are the fields that may differ from the clean end state.
	Ignore []string
	// Optional has patterns for the effects that may be missing, and NotSecret for the keys of Secrets whose values may be shown.
	Optional, NotSecret []string `json:",omitempty"`
}

// NewTerms returns the terms with the given times for telling and recovering, and the usual others.
func NewTerms(factor timing.Factor, tell, recovery time.Duration) Terms {
	return Terms{
		Tell: factor.Scale(tell), Recover: factor.Scale(recovery), Quiet: factor.Quiet(), Linger: factor.Reaction() / 2,
		Hold: factor.Scale(10 * time.Second), Lag: factor.Scale(time.Second),
	}
}

// CleanRuns are the runs with no fault: two alike, one in which nothing is applied, and one that stays done for a while.
type CleanRuns struct {
	First, Second, Idle, Long *record.Record
	// Probes are the runs from which a done was chosen, if one was. They add only to what the subject says with no fault.
	Probes []*record.Record
	// SpecChanges are the other specs that a further run has asked the apiserver about.
	SpecChanges record.SpecChanges
}

// All lists the four.
func (c CleanRuns) All() []*record.Record { return []*record.Record{c.First, c.Second, c.Idle, c.Long} }

// Baseline holds the terms, and what was learnt from the clean runs. Until those have ended, it has only the terms.
type Baseline struct {
	Terms
	Own   OwnWork
	Norms map[record.Phase]state.Norm
	Paces map[record.Phase]Pace
	// Periodic has the requests that the subject repeats without end, and Recurring the kinds of which it keeps making objects.
	Periodic, Recurring map[string]bool
	// Late has the effects of each phase that come well after the objects are at its end. The subject's claim does not include them.
	Late map[record.Phase]map[state.Fact]bool
	// Counts has the most objects of each kind that a clean run makes, and deletes, in each phase.
	Counts map[record.Phase]map[string]Count
	// Rewritten has the fields, as facts with no value, that change in a child during a clean create.
	Rewritten map[state.Fact]bool
	// NotFound has the requests that are answered with a 404 in a clean run.
	NotFound map[string]bool
	// FinalTexts has the texts in the status of each applied kind, by the kind and the path, once the objects are done or up to date.
	FinalTexts map[string][]string
	// Written has the resources that the subject writes, and whether it writes their status.
	Written map[string]bool
	// Usual has every status field and Event of the clean runs, once with ids and times masked and once with all numbers masked.
	Usual map[string]bool
	// Hangs is set if a deletion does not finish even with no fault. The deletions in trials then show nothing new.
	Hangs bool
	// Discards has the kinds of which a clean create makes an object and removes it again, and Removes those of which any phase removes one.
	Discards, Removes map[string]bool
	// Managed has the kinds of a service's resources that the subject removes, or asks for by their ids.
	Managed map[string]bool
	// StaleGeneration has the kinds whose observedGeneration stays behind even with no fault.
	StaleGeneration map[string]bool
}

// Learn makes a baseline.
func Learn(terms Terms, clean CleanRuns) *Baseline {
	b := &Baseline{Terms: terms, Norms: map[record.Phase]state.Norm{}, Usual: map[string]bool{}, StaleGeneration: map[string]bool{}}
	b.Discards, b.Removes, b.NotFound, b.FinalTexts = map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string][]string{}
	b.Own = b.ownWork(clean.Idle)
	b.Rewritten = map[state.Fact]bool{}
	all := clean.All()
	for _, r := range all {
		b.learnRewritten(r)
		b.Written = b.written(r)
		_, created := r.Span(record.Create)
		for _, v := range r.Versions {
			if v.IsDeleting() {
				b.Removes[v.Kind], b.Discards[v.Kind] = true, b.Discards[v.Kind] || v.At <= created
			}
		}
	}
	for _, r := range slices.Concat(all, clean.Probes) {
		b.learnUsual(r)
	}
	b.Managed = managedKinds(all, b.Removes)
	changing := b.learnPeriodic(clean.Long)
	b.Paces, b.Late, b.Counts = map[record.Phase]Pace{}, map[record.Phase]map[state.Fact]bool{}, map[record.Phase]map[string]Count{}
	b.Hangs = slices.ContainsFunc(all, b.DeletionHangs)
	for _, phase := range record.Phases() {
		if began, _ := clean.First.Span(phase); began == 0 {
			continue
		}
		end := func(r *record.Record) state.State {
			_, ended := r.Span(phase)
			return b.stateAt(r, ended)
		}
		b.Norms[phase] = state.Learn(end(clean.First), end(clean.Second), end(clean.Long), terms.Ignore).Without(changing)
		b.Paces[phase], b.Late[phase] = b.learnPace(phase, clean.First, clean.Second), b.learnLate(phase, clean.First, clean.Second)
		b.Counts[phase] = b.learnCounts(phase, clean.First, clean.Second, clean.Long)
		b.learnFinalTexts(phase, clean.First, clean.Second, clean.Long)
	}
	for _, r := range all {
		if reach, found := b.FirstLeftBehind(r); found {
			b.StaleGeneration[ObjectBehind(r, reach.Phase, reach.Ended).Kind] = true
		}
	}
	return b
}

// written has the resources that the subject writes in a run or in the clean ones.
func (b *Baseline) written(r *record.Record) map[string]bool {
	written := r.Written()
	for resource, status := range b.Written {
		written[resource] = written[resource] || status
	}
	return written
}

// LagIn is by how much the subject's view may have been behind in a run.
func LagIn(r *record.Record) (lag time.Duration) {
	if resume, ok := r.StepForFault(record.Resume); ok {
		return resume.Ended - r.Fault.Fired
	}
	for _, f := range r.Faults {
		lag = max(lag, f.Lag)
	}
	return lag
}
