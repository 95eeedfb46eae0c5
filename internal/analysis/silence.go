package analysis

import (
	"net/http"
	"regexp"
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

// Onset is the first moment at which the fault had fired and there was an object on which to report it.
func Onset(r *record.Record) record.Time {
	submit, _ := r.Step(r.Fault.Phase, record.Submit)
	return max(r.Fault.Fired, submit.Ended)
}

// SilenceIsSettled reports whether holding the fault any longer could not change the verdict on the subject's silence.
func (b *Baseline) SilenceIsSettled(r *record.Record) bool {
	s := b.Silence(r, r.End)
	return b.BlocksReporting(r) || !s.ongoing || s.Longest >= b.Tell+b.Retrying(r, r.End) || s.Tellings > 1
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
}

// Silence measures the silence about the Fault, up to a moment.
func (b *Baseline) Silence(r *record.Record, until record.Time) (s Silence) {
	e, since := SignatureOf(r), Onset(r)
	reportedAt := b.FirstLastingReport(r, e)
	before := r.Latest(r.Fault.Fired)
	telling, reached := map[types.UID]bool{}, map[types.UID]bool{}
	// If an update's effects are all there, or the objects have no observedGeneration, the effects decide whether the update is
	// complete.
	made := r.Fault.Phase == record.Update && len(b.MissingEffects(r, record.Update, until)) == 0
	byEffects := made || r.Fault.Phase == record.Update && !Claims(r, record.Update)
	atGoal := func(v record.Version) bool {
		if byEffects {
			return made && v.Done
		}
		return v.Reached(r.Fault.Phase)
	}
	s.ongoing = true
	lasts := func(to record.Time) {
		if s.ongoing && to-since > s.Longest {
			s.Longest, s.Ended = to-since, to-1
		}
	}
	for _, v := range r.Until(min(until, reportedAt)) {
		// A given object may be the one that reports a missing object, while the applied objects wait for the given one.
		if !r.IsApplied(v.UID) && (e.kinds == nil || !r.IsGiven(v.UID)) {
			continue
		}
		lasts(v.At)
		told := len(telling) > 0
		setMember(reached, v.UID, r.IsApplied(v.UID) && atGoal(v))
		setMember(telling, v.UID, v.At > r.Fault.Fired && slices.ContainsFunc(b.FailuresIn(v, e), func(f state.Field) bool {
			return !strings.Contains(f.Value, conflictMessage) && !slices.Contains(state.Status(before[v.UID].Object()), f)
		}))
		if !told && len(telling) > 0 {
			s.Tellings++
		}
		silent := len(telling) == 0 && len(reached) < len(r.Applied)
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

// FirstLastingReport returns when the subject first reported the fault in a way that it cannot withdraw. That is an Event about an
// object of the workload, or an exit with the cause in its log, which a cluster shows as a crash loop. If there is no such report,
// the time is after the record's end.
func (b *Baseline) FirstLastingReport(r *record.Record, e FaultSignature) record.Time {
	first, ours := r.End+1, slices.Concat(r.Given, r.Applied)
	for _, event := range r.Events {
		if event.At > r.Fault.Fired && event.At < first && slices.ContainsFunc(ours, event.Regards) && b.eventReportsFault(event, e) {
			first = event.At
		}
	}
	for _, p := range r.Processes {
		if LoggedCause(p, r.Fault.Fired, e) {
			first = min(first, p.Exit.At)
		}
	}
	return first
}

// eventReportsFault reports whether an Event counts as a report of the fault.
func (b *Baseline) eventReportsFault(event record.Event, e FaultSignature) bool {
	if e.kinds != nil {
		return b.namesMissing(eventField(event), e)
	}
	return !strings.Contains(event.Message, conflictMessage) && b.isUnusual(eventField(event), e) && (event.Warning || e.Shows(event.Reason+" "+state.MaskIDsAndTimes(event.Message)))
}

// logPrefix matches the times, process ids and line numbers of a log, in which 403 or 500 can stand by chance.
var logPrefix = regexp.MustCompile(`\d+(?:[:.]\d+)+(?:\s+\d+\s)?|\.\w+:\d+|line \d+`)

// LoggedCause reports whether a process has exited, with the fault in what it wrote after a moment.
func LoggedCause(p record.Process, since record.Time, e FaultSignature) bool {
	return p.Exit != nil && slices.ContainsFunc(p.Output, func(line record.Line) bool {
		return line.At >= since && e.Shows(logPrefix.ReplaceAllString(state.MaskIDsAndTimes(line.Text), ""))
	})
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
		statusInObject := !b.Written[applied.Resource] && b.hasStatus(applied.Kind)
		return r.Fault.Phase == record.Create && call.IsListOrWatch() || call.Writes() && statusInObject
	})
}

// hasStatus reports whether applied objects of a kind have a status at the end of a clean create.
func (b *Baseline) hasStatus(kind string) bool {
	for fact := range b.Norms[record.Create].Want {
		if fact.Applied && fact.Kind == kind && strings.HasPrefix(fact.Path, "status") {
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
