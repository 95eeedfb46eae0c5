package analysis

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// maxRetries is the most times that a common client library retries a 429 or a 500 before it returns the error.
const maxRetries = 10

// Retrying returns how much time, up to a moment, a client library may have spent retrying the failed request. A record cannot tell
// those retries from the subject's, so this counts the first ten, and at most twice Hold. It is zero for a 403, which libraries
// return at once, and for an informer's failures, which they never return.
func (b *Baseline) Retrying(r *record.Record, until record.Time) (spent time.Duration) {
	if f := r.Fault; f.InvitesGivingUp() || f.Call.Outside() || f.Call.Verb == "watch" || f.Own && f.Call.IsListOrWatch() {
		return 0
	}
	// Several callers may retry in parallel. Each waits a second after a 429, so a hit that comes sooner is another caller's.
	hits, retries, counted := r.Hits(), -1, record.Time(0)
	for _, hit := range hits {
		early := r.Fault.Status == http.StatusTooManyRequests && retries >= 0 && hit.At-counted < 900*time.Millisecond
		if hit.Target == hits[0].Target && hit.At <= until && retries < maxRetries && !early {
			spent, retries, counted = hit.At-Onset(r), retries+1, hit.At
		}
	}
	return min(max(spent, 0), 2*b.Hold)
}

// Onset is the first moment at which the fault had fired, and there was an object on which to report it and work that it held up.
func Onset(r *record.Record) record.Time {
	submit, _ := r.Step(r.Fault.Phase, record.Submit)
	notice, _ := r.Step(r.Fault.Phase, record.Notice)
	return max(r.Fault.Fired, submit.Ended, notice.Ended)
}

// SilenceIsSettled reports whether holding the fault any longer could not change the verdict on the subject's silence.
func (b *Baseline) SilenceIsSettled(r *record.Record) bool {
	limit := b.Tell + b.Retrying(r, r.End)
	all := b.silences(r, r.End)
	return b.BlocksReporting(r) || !slices.ContainsFunc(all, func(s Silence) bool { return s.ongoing && s.Tellings <= 1 }) ||
		slices.ContainsFunc(all, func(s Silence) bool { return s.Longest >= limit })
}

// Silence describes the periods in which an object had not reached the end of its phase, and neither a status nor an Event said why.
type Silence struct {
	Longest time.Duration
	// Ended is the last moment of the longest period.
	Ended   record.Time
	ongoing bool
	// Tellings counts how often a status began to report the fault.
	Tellings int
	// told says that the fault is being reported at the end.
	told bool
	// Object is set if only that one was silent, and others told. Of the Silence of all objects, it is zero.
	Object record.Ref
}

// Silence measures the silence about the Fault, up to a moment: that of all objects together if it is too long, and otherwise the longest
// that one of them has kept.
func (b *Baseline) Silence(r *record.Record, until record.Time) Silence {
	all := b.silences(r, until)
	if all[0].Longest >= b.Tell {
		return all[0]
	}
	return slices.MaxFunc(all, func(x, y Silence) int { return cmp.Compare(x.Longest, y.Longest) })
}

// silences returns that of all objects together, and then that of each one.
func (b *Baseline) silences(r *record.Record, until record.Time) []Silence {
	// The effects decide whether the phase is complete if the objects do not say, and also once an update has all of its effects.
	// They do not show which of the objects is behind.
	byEffects := GoesByEffects(r, r.Fault.Phase)
	made := (byEffects || r.Fault.Phase.IsUpdate()) && len(b.MissingEffects(r, r.Fault.Phase, until)) == 0
	if made || byEffects {
		return []Silence{b.silenceOf(r, until, record.Ref{}, func(v record.Version) bool { return made && v.Done })}
	}
	var all []Silence
	for _, object := range append([]record.Ref{{}}, r.Applied...) {
		all = append(all, b.silenceOf(r, until, object, func(v record.Version) bool { return v.Reached(r.Fault.Phase) }))
	}
	return all
}

// silenceOf measures the silence of one object or, with a zero Ref, of all together.
func (b *Baseline) silenceOf(r *record.Record, until record.Time, object record.Ref, atGoal func(record.Version) bool) Silence {
	e, s := SignatureOf(r), Silence{Object: object, ongoing: true}
	// A phase that is slow with no fault gives the subject nothing to report until then.
	submit, _ := r.Step(r.Fault.Phase, record.Submit)
	since := max(Onset(r), submit.Ended+b.Paces[r.Fault.Phase].Needs)
	objects, reportedAt := r.Applied, b.FirstLastingReport(r, e)
	if object.UID != "" {
		objects, reportedAt = []record.Ref{object}, b.firstLastingReportOn(r, e, object)
	}
	before := r.Latest(r.Fault.Fired)
	telling, reached := map[types.UID]bool{}, map[types.UID]bool{}
	lasts := func(to record.Time) {
		if s.ongoing && to-since > s.Longest {
			s.Longest, s.Ended = to-since, to-1
		}
	}
	for _, v := range r.Until(min(until, reportedAt)) {
		// A given object may be the one that reports a missing object, while the applied objects wait for the given one.
		watched := slices.ContainsFunc(objects, func(o record.Ref) bool { return o.UID == v.UID })
		if !watched && (e.kinds == nil || !r.IsGiven(v.UID)) {
			continue
		}
		lasts(v.At)
		told := len(telling) > 0
		reports := v.At > r.Fault.Fired && slices.ContainsFunc(b.reportsIn(v, e), func(f state.Field) bool {
			return !slices.Contains(state.Status(before[v.UID].Object()), f)
		})
		setMember(reached, v.UID, watched && atGoal(v))
		setMember(telling, v.UID, reports || v.UID == object.UID && statusWaitsForOther(r, v))
		if !told && len(telling) > 0 {
			s.Tellings++
		}
		silent := len(telling) == 0 && len(reached) < len(objects)
		if silent && !s.ongoing {
			since = max(since, v.At)
		}
		s.ongoing = silent
	}
	lasts(min(until, reportedAt))
	s.ongoing, s.told = s.ongoing && reportedAt > until, len(telling) > 0 || reportedAt <= until
	return s
}

// setMember adds an object to a set, or removes it.
func setMember(objects map[types.UID]bool, uid types.UID, is bool) {
	delete(objects, uid)
	if is {
		objects[uid] = true
	}
}

// Untouched reports whether the subject has written none of the applied objects by a moment.
func Untouched(r *record.Record, at record.Time) bool {
	return !slices.ContainsFunc(r.Requests, func(request record.Request) bool {
		return request.At <= at && request.Writes() && slices.ContainsFunc(r.Applied, func(applied record.Ref) bool { return request.Names(applied) })
	})
}

// BlocksReporting reports whether the fault hits a call that the subject needs to write a status or an Event, or to see the object
// at all.
func (b *Baseline) BlocksReporting(r *record.Record) bool {
	call := r.Fault.Call
	return call.OnEvents() && call.Writes() || slices.ContainsFunc(r.Applied, func(applied record.Ref) bool {
		if call.Resource != applied.Resource {
			return call.Resource == applied.Resource+"/status"
		}
		statusInObject := !b.Written[applied.Resource] && b.hasField(applied.Kind, "status")
		return r.Fault.Phase == record.Create && call.IsListOrWatch() && StopsInformer(r) || call.Writes() && statusInObject
	})
}

// hasField reports whether applied objects of a kind have a field at the end of a clean create.
func (b *Baseline) hasField(kind, path string) bool {
	for fact := range b.Norms[record.Create].Want {
		if fact.Applied && fact.Kind == kind && strings.HasPrefix(fact.Path, path) {
			return true
		}
	}
	return false
}

// leastRetries is how often a call must have been made for a subject to count as retrying it.
const leastRetries = 3

// RetriesInSilence reports whether the subject has been silent for too long, but has been making the failed call again and again. Its
// client library may be doing that, and may yet return the error.
func (b *Baseline) RetriesInSilence(r *record.Record) bool {
	s := b.Silence(r, r.End)
	return b.TellRetrying > 0 && s.ongoing && s.Longest >= b.Tell && s.Tellings == 0 && len(r.Hits()) >= leastRetries && !r.Fault.Own && !b.BlocksReporting(r)
}

// ToldAfterRetrying reports whether a silence that was too long has ended, with the fault told, within the time that client libraries retry.
func (b *Baseline) ToldAfterRetrying(r *record.Record, s Silence) bool {
	retries := slices.DeleteFunc(r.Hits(), func(hit record.Request) bool { return hit.At > s.Ended })
	return s.told && s.Tellings <= 1 && s.Longest < b.TellRetrying && len(retries) >= leastRetries
}

// StopsInformer reports whether the fault keeps an informer from filling its cache.
func StopsInformer(r *record.Record) bool {
	return r.Fault.Own && r.Fault.Call.IsListOrWatch() || slices.ContainsFunc(r.Hits(), func(hit record.Request) bool { return hit.Informer })
}

// BlocksFinalizer reports whether, at a moment, the fault keeps the subject from adding its finalizer to an applied object, or from
// removing it.
func (b *Baseline) BlocksFinalizer(r *record.Record, at record.Time) bool {
	latest := r.Latest(at)
	return slices.ContainsFunc(r.Applied, func(applied record.Ref) bool {
		hit := slices.ContainsFunc(r.Hits(), func(hit record.Request) bool {
			return hit.Writes() && hit.Resource == applied.Resource && hit.Names(applied)
		})
		has := len(latest[applied.UID].Object().GetFinalizers()) > 0
		usual := b.hasField(applied.Kind, "metadata.finalizers")
		return hit && (r.Fault.Phase == record.Delete && has || r.Fault.Phase == record.Create && usual && !has)
	})
}
