package analysis

import (
	"slices"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// This file tells when a subject is at rest: for a stretch of its own time, it has done only what it does periodically.

// SkippingStretch is how long that stretch is where time skips. In real time it is Linger.
const SkippingStretch = 30 * time.Second

// How often a subject may repeat a request, with pauses, before that counts as periodic and no longer as work. Writes get more, so
// that the rule churn sees enough of a loop.
const (
	readsAsWork  = 2
	writesAsWork = 6
)

// Pace is how long the clean runs take over a phase. Times too short to matter are left at zero.
type Pace struct {
	// Needs is the time until the objects are at the end of the phase.
	Needs time.Duration
	// Pause is the longest time after that for which the subject is silent, and then goes on with its work.
	Pause time.Duration
	// Notices is, for a change to a service, the age of the objects at which the subject has acted on it. It polls at least that often.
	Notices time.Duration `json:",omitempty"`
}

// LastWork is when the subject last made a request that is not its own work.
func (b *Baseline) LastWork(r *record.Record) record.Time {
	for _, request := range slices.Backward(r.Requests) {
		if !b.Own.Has(request) {
			return request.At
		}
	}
	return 0
}

// LastChange is when an object last changed. A heartbeat is no change: the renewal of a Lease, or of another object that the subject
// keeps updating even with nothing applied, as older operators do to elect a leader.
func (b *Baseline) LastChange(r *record.Record) record.Time {
	for _, v := range slices.Backward(r.Versions) {
		renewal := record.Request{Call: record.Call{Verb: "update", Resource: v.Resource}, Target: v.Target()}
		if !renewal.OnLease() && (!b.Own.Has(renewal) || !b.Periodic[requestKey(renewal)]) {
			return v.At
		}
	}
	return 0
}

// workIn returns the times of the requests in a period that the subject does not make periodically.
func (b *Baseline) workIn(r *record.Record, p record.Period) (times []record.Time) {
	type repeat struct {
		count int
		began record.Time
	}
	repeats := map[string]repeat{}
	for _, request := range r.RequestsIn(p) {
		if request.OnLease() || b.Own.Has(request) || b.Periodic[requestKey(request)] {
			continue
		}
		key, limit := request.String(), readsAsWork
		if !request.OnEvents() { // each Event has a name of its own
			key += " " + request.Target
		}
		if request.Writes() {
			limit = writesAsWork
		}
		if seen := repeats[key]; seen.count == 0 || request.At-seen.began >= Pause {
			repeats[key] = repeat{seen.count + 1, request.At}
		}
		if repeats[key].count <= limit {
			times = append(times, request.At)
		}
	}
	return times
}

// WorkEnded is when, in a period, the subject last did something that it does not do periodically. With nothing, it is the period's start.
func (b *Baseline) WorkEnded(r *record.Record, p record.Period) record.Time {
	return slices.Max(append(b.workIn(r, p), p.From))
}

// learnPace measures a phase in clean runs.
func (b *Baseline) learnPace(phase record.Phase, runs ...*record.Record) (pace Pace) {
	noticeable := func(d time.Duration) time.Duration {
		if d < b.Quiet/6 {
			return 0
		}
		return d
	}
	for _, r := range runs {
		reach, reached := r.Step(phase, record.Reach)
		if took := reach.Ended - reach.Began; reached && took >= b.Quiet && r.Reached(phase, reach.Ended) {
			pace.Needs = max(pace.Needs, took+b.Linger) // a trial in real time may begin the phase that much earlier
		}
		if notice, waited := r.Step(phase, record.Notice); waited {
			created, _ := r.Span(record.Create)
			pace.Notices = max(pace.Notices, notice.Ended-created)
		}
		settle, _ := r.Step(phase, record.Settle)
		last := settle.Began
		for _, at := range b.workIn(r, record.Period{From: settle.Began, To: settle.Ended}) {
			pace.Pause, last = max(pace.Pause, noticeable(at-last)), at
		}
	}
	return pace
}

// UsualStretch is how long a subject must be silent, in a phase that no fault disturbs, to have done all that it does in the clean runs.
func (b *Baseline) UsualStretch(phase record.Phase) time.Duration {
	return b.Quiet/6 + b.Paces[phase.Like()].Pause*5/4
}

// AfterDone returns the time for which the subject was watched once the objects were at the end of a phase.
func AfterDone(r *record.Record, phase record.Phase) (watched record.Period) {
	for _, s := range r.Steps {
		switch {
		case s.Phase != phase:
		case s.Action == record.Settle:
			watched = record.Period{From: s.Began, To: s.Ended}
		case watched.To > 0 && (s.Action == record.Converge || s.Action == record.Rest):
			watched.To = s.Ended
		}
	}
	return watched
}
