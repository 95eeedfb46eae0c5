package analysis

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// Overdue reports whether a step after a fault waited the whole time for recovering, and its phase still did not end.
func (b *Baseline) Overdue(r *record.Record, s record.Step) bool {
	return s.Action == record.Reach && s.Ended-s.Began >= b.Recover && r.DisturbedBy(s.Ended) && !r.Reached(s.Phase, s.Ended) && !b.LeftBehind(r, s.Ended)
}

// DeletionHangs reports whether a deletion did not finish in time although no fault was active.
func (b *Baseline) DeletionHangs(r *record.Record) bool {
	submit, deleted := r.Step(record.Delete, record.Submit)
	_, ended := r.Span(record.Delete)
	_, fired := r.LastFired(r.End)
	return deleted && submit.Obstacle == "" && !fired && ended-submit.Ended >= b.Recover && !r.Reached(record.Delete, ended)
}

// Unresumed returns the resources whose watch the fault has ended, and that the subject has neither watched again nor begun to poll.
// A watch that was opened for one object does not count, because the subject may no longer need it.
func (b *Baseline) Unresumed(r *record.Record) (resources []string) {
	type informer struct{ program, resource string }
	owed := map[informer]int{} // two lists make up for a watch
	for _, request := range r.Requests {
		switch key := (informer{request.Program, request.Resource}); {
		case request.Cut && b.Own.Has(request):
			owed[key] = 2
		case request.At > r.Fault.Fired && request.Succeeded() && request.IsListOrWatch():
			owed[key]--
			if request.Verb == "watch" {
				delete(owed, key)
			}
		}
	}
	for key, n := range owed {
		if n > 0 {
			resources = append(resources, key.resource)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(resources)))
}

// VersionAtDeletion returns the resource version that a deleted object had when the subject began to delete other objects because of
// it.
func VersionAtDeletion(r *record.Record, resource string) string {
	began, _ := r.Span(record.Delete)
	acted := r.End
	if i := slices.IndexFunc(r.Requests, func(request record.Request) bool { return request.At > began && request.Removes() }); i >= 0 {
		acted = r.Requests[i].At
	}
	var version string
	for _, v := range r.Versions {
		old := slices.Contains(r.Applied, v.Ref) && v.Resource == resource
		// The first version with a deletionTimestamp may be recorded later than the subject's reaction to it.
		if old && v.IsDeleting() && (version == "" || v.At <= acted && !v.Gone) {
			version = cmp.Or(v.Object().GetResourceVersion(), version)
		}
	}
	return version
}

// These are the subject's own times, so the timeout factor leaves them alone.
const (
	// LongestBackOff is well past controller-runtime's longest pause of 1,000 s, and a resync every ten minutes.
	LongestBackOff = 20 * time.Minute
	// MostPatientRetry is a little past the five minutes after which kube-rs's template retries. kopf retries after one.
	MostPatientRetry = 320 * time.Second
	// MostPatientClient is a little past the 170 s for which kube-rs repeats a 429 before it returns the error. kopf repeats a 403 for 54 s.
	MostPatientClient = 185 * time.Second
)

// MayRetry reports whether a subject that has not reached the end of a phase shows that it has not given up: it has made a call for
// the objects since the fault was lifted, or says that it is failing.
func (b *Baseline) MayRetry(r *record.Record, phase record.Phase) bool {
	return r.Fault.Lifted > 0 && b.LastWork(r) > r.Fault.Lifted+b.Linger || len(b.FailuresIn(ObjectBehind(r, phase, r.End), SignatureOf(r))) > 0
}

// SaysStopped reports whether an object says that the subject will not try again: by kstatus's condition Stalled, or by a condition
// whose type or reason calls the failure terminal.
func SaysStopped(v record.Version) bool {
	return slices.ContainsFunc(state.Status(v.Object()), func(f state.Field) bool {
		m := conditionPath.FindStringSubmatch(f.Path)
		if m == nil {
			return false
		}
		holds := m[3] == "status" && f.Value == "True"
		return holds && (m[2] == string(status.ConditionStalled) || terminal.MatchString(spacedWords(m[2]))) || m[3] == "reason" && terminal.MatchString(spacedWords(f.Value))
	})
}

var terminal = regexp.MustCompile(`\bterminal\b`)

// GivenFor is how long the subject was given in a step that has waited in vain for it to recover.
func (t Terms) GivenFor(s record.Step) time.Duration {
	return max(t.Recover, (s.Ended - s.Began).Truncate(time.Minute))
}

// EarnedBackOff is the longest pause that doubling can have reached under a fault which was held for longer than usual, or else zero.
func (t Terms) EarnedBackOff(r *record.Record) time.Duration {
	lasted := r.Fault.Lasted()
	if !r.Fault.Prolonged && (t.TellRetrying == 0 || lasted < t.Tell+3*t.Hold) {
		return 0
	}
	return min(2*lasted, LongestBackOff)
}

// AdmitsFailure reports whether an applied object shows a failure at the end of a record.
func (b *Baseline) AdmitsFailure(r *record.Record, phase record.Phase) bool {
	latest := r.Latest(r.End)
	return slices.ContainsFunc(r.AppliedIn(phase), func(applied record.Ref) bool {
		return !latest[applied.UID].Gone && b.saysFailing(latest[applied.UID], SignatureOf(r))
	})
}

// MayStillRetry reports whether objects that count as done still admit a failure, which the subject's next attempt may clear: it has
// work left, or has not written to them since the fault was lifted.
func (b *Baseline) MayStillRetry(r *record.Record, phase record.Phase) bool {
	written := slices.ContainsFunc(r.Versions[len(r.Until(r.Fault.Lifted)):], func(v record.Version) bool { return r.IsApplied(v.UID) })
	return b.AdmitsFailure(r, phase) && (!written || len(b.MissingEffects(r, phase.Like(), r.End)) > 0)
}

// RetryDueWithin is how long after the end of a record the subject may take to repeat the last call that a fault has hit, if it was
// repeating that call and has not got it through yet. A back-off at most doubles its pause. Otherwise it is zero.
func RetryDueWithin(r *record.Record) time.Duration {
	i := len(r.Requests) - 1
	for i >= 0 && !r.Requests[i].Injected {
		i--
	}
	if i < 0 {
		return 0
	}
	last := r.Requests[i]
	attempts := slices.DeleteFunc(slices.Clone(r.Requests), func(other record.Request) bool { return other.Call != last.Call || other.Target != last.Target })
	if n := len(attempts); n >= 2 && attempts[n-1].Injected && attempts[n-2].Injected {
		return max(0, last.At+2*(last.At-attempts[n-2].At)-r.End)
	}
	return 0
}
