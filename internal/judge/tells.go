package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/record"
)

var tells = Rule{
	Name: "tells", Sentence: "a lasting fault shows in the object's status or in a Warning Event",
	check: func(r *record.Record, b *Baseline) []Violation {
		hold, held := r.Step(r.Trial.Phase, record.Hold)
		if !held || b.excused(r) {
			return nil
		}
		s := b.silence(r, hold.Ended)
		if s.longest < b.Tell {
			return nil
		}
		v := Violation{
			Cause: r.Trial.Place, Symptom: posture(r, r.Trial.Phase, s.ended), Lapse: Lapse{Kind: Untold, Phase: r.Trial.Phase},
			Given: chance(s.ended-s.longest, s.ended),
			Want:  fmt.Sprintf("within %s, a failure in the status or a Warning Event", b.Tell),
			Got:   fmt.Sprintf("for %s no Warning, and %s", brief(s.longest), Standing(r, r.Trial.Phase, s.ended)),
		}
		missing := r.Trial.Fault == record.Missing
		if missing {
			v.Symptom, v.Want = "missing "+v.Symptom, fmt.Sprintf("within %s, a status or an Event that names %s, or its kind", b.Tell, r.Trial.Object)
			v.Got = fmt.Sprintf("for %s no such Event, and %s", brief(s.longest), Standing(r, r.Trial.Phase, s.ended))
		}
		if s.tellings > 0 {
			v.Got, v.Lapse.Withdrawn = "it told and took it back: "+v.Got, true
		}
		if i := slices.IndexFunc(r.Processes, func(p record.Process) bool { return p.Exit != nil }); i >= 0 {
			v.Symptom, v.Got = "exit", v.Got+"; the subject "+r.Processes[i].Exit.Obituary
		} else if r.Trial.Own && r.Trial.Phase == record.Create && (r.Trial.Call.Follows() || untouched(r, hold.Ended)) {
			v.Symptom, v.Disputed = "start", "it never begins, or a part of it never does, and says nothing, while a call of its start-up fails"
		} else if missing && b.saidElsewhere(r, s.ended) {
			v.Symptom, v.Disputed = "elsewhere "+v.Symptom, "only a child says what is missing"
		} else if s.longest < b.Tell+b.Retrying(r, hold.Ended) {
			v.Symptom, v.Disputed = "retries "+v.Symptom, "it tells only once its client library may have run out of retries"
		}
		return []Violation{v}
	},
}

// maxRetries is how often the most patient of the common client libraries repeat a 429 or a 500 before their caller hears of it.
const maxRetries = 10

// Retrying is the time, up to a moment, that may have gone on a client library's own retries of the failed request. No record
// tells them from the subject's, so it is that of the first ten, and at most twice the hold. A 403 is passed on at once,
// and an informer's failures never.
func (b *Baseline) Retrying(r *record.Record, until record.Time) (spent time.Duration) {
	if t := r.Trial; t.Fault == record.Refused || t.Fault == record.Missing || t.Call.Outside() || t.Call.Verb == "watch" || t.Own && t.Call.Follows() {
		return 0
	}
	// Several callers may be at it side by side. After a 429 each waits for the second that it is asked to.
	hits, retries, counted := r.Hits(), -1, record.Time(0)
	for _, hit := range hits {
		early := r.Trial.Fault == record.Throttled && retries >= 0 && hit.At-counted < 900*time.Millisecond
		if hit.Target == hits[0].Target && hit.At <= until && retries < maxRetries && !early {
			spent, retries, counted = hit.At-Onset(r), retries+1, hit.At
		}
	}
	return min(max(spent, 0), 2*b.Hold)
}

// Onset is when the subject first had both the fault and an object to tell it on.
func Onset(r *record.Record) record.Time {
	submit, _ := r.Step(r.Trial.Phase, record.Submit)
	return max(r.Fired, submit.Ended)
}

// Heard reports whether holding the fault any longer could not change what this rule says.
func (b *Baseline) Heard(r *record.Record) bool {
	s := b.silence(r, r.End)
	return b.excused(r) || !s.ongoing || s.longest >= b.Tell+b.Retrying(r, r.End) || s.tellings > 1
}

// silence is about the times at which an object was kept from its goal, and nothing told why.
type silence struct {
	longest time.Duration
	// ended is the last moment of the longest.
	ended   record.Time
	ongoing bool
	// tellings counts how often the status began to tell.
	tellings int
	// told says that in the end something does.
	told bool
}

func (b *Baseline) silence(r *record.Record, until record.Time) (s silence) {
	e, since := echoOf(r), Onset(r)
	loud := b.firstOutcry(r, e)
	before := r.Latest(r.Fired)
	telling, reached := map[types.UID]bool{}, map[types.UID]bool{}
	// Where no status says that an update has been seen, or one never does, its effects tell whether it has been carried out.
	made := r.Trial.Phase == record.Update && len(b.unmade(r, record.Update, until)) == 0
	byEffects := made || r.Trial.Phase == record.Update && !Claims(r, record.Update)
	atGoal := func(v record.Version) bool {
		if byEffects {
			return made && v.Done
		}
		return v.Reached(r.Trial.Phase)
	}
	s.ongoing = true
	lasts := func(to record.Time) {
		if s.ongoing && to-since > s.longest {
			s.longest, s.ended = to-since, to-1
		}
	}
	for _, v := range r.Until(min(until, loud)) {
		// What is missing may be missed by a given object, for which the applied ones wait in turn.
		if !r.IsApplied(v.UID) && (e.kinds == nil || !r.IsGiven(v.UID)) {
			continue
		}
		lasts(v.At)
		told := len(telling) > 0
		set(reached, v.UID, r.IsApplied(v.UID) && atGoal(v))
		set(telling, v.UID, v.At > r.Fired && slices.ContainsFunc(b.failures(v, e), func(f state.Field) bool {
			return !strings.Contains(f.Value, lostRace) && !slices.Contains(state.Status(before[v.UID].Object()), f)
		}))
		if !told && len(telling) > 0 {
			s.tellings++
		}
		silent := len(telling) == 0 && len(reached) < len(r.Applied)
		if silent && !s.ongoing {
			since = max(since, v.At)
		}
		s.ongoing = silent
	}
	lasts(min(until, loud))
	s.ongoing, s.told = s.ongoing && loud > until, len(telling) > 0 || loud <= until
	return s
}

// set keeps a map to the objects of which something is true.
func set(objects map[types.UID]bool, uid types.UID, is bool) {
	if delete(objects, uid); is {
		objects[uid] = true
	}
}

// firstOutcry is when the subject first told in a way that it cannot take back: by an Event about an object of the
// workload, or by an exit with the cause in its log, which shows as a crash loop. It is past the end if it has not.
func (b *Baseline) firstOutcry(r *record.Record, e echo) record.Time {
	first, ours := r.End+1, slices.Concat(r.Given, r.Applied)
	for _, event := range r.Events {
		if event.At > r.Fired && event.At < first && slices.ContainsFunc(ours, event.Regards) && b.cries(event, e) {
			first = event.At
		}
	}
	for _, p := range r.Processes {
		if loggedCause(p, r.Fired, e) {
			first = min(first, p.Exit.At)
		}
	}
	return first
}

// cries reports whether an Event tells of the fault.
func (b *Baseline) cries(event record.Event, e echo) bool {
	if e.kinds != nil {
		return b.awaits(eventField(event), e)
	}
	return !strings.Contains(event.Message, lostRace) && b.news(eventField(event), e) && (event.Warning || e.shows(event.Reason+" "+state.Steady(event.Message)))
}

// logPrefix matches the times, process ids and line numbers of a log, in which 403 or 500 can stand by chance.
var logPrefix = regexp.MustCompile(`\d+(?:[:.]\d+)+(?:\s+\d+\s)?|\.\w+:\d+|line \d+`)

func loggedCause(p record.Process, since record.Time, e echo) bool {
	return p.Exit != nil && slices.ContainsFunc(p.Output, func(line record.Line) bool {
		return line.At >= since && e.shows(logPrefix.ReplaceAllString(state.Steady(line.Text), ""))
	})
}

func exitNotes(r *record.Record) []string {
	if e := echoOf(r); !Dead(r) && slices.ContainsFunc(r.Processes, func(p record.Process) bool { return loggedCause(p, r.Fired, e) }) {
		return []string{"the subject exits when " + cmp.Or(r.Trial.Object.Kind, r.Trial.Call.String()) + " goes wrong and logs the cause, which counts as telling"}
	}
	return nil
}

// untouched reports whether the subject has written none of the applied objects by a moment.
func untouched(r *record.Record, at record.Time) bool {
	return !slices.ContainsFunc(r.Requests, func(request record.Request) bool {
		return request.At <= at && request.Writes() && slices.ContainsFunc(r.Applied, func(applied record.Ref) bool { return request.Names(applied) })
	})
}

// excused reports whether the fault is on the way by which the subject would tell, or would learn of the object at all.
func (b *Baseline) excused(r *record.Record) bool {
	call := r.Trial.Call
	return call.OnEvents() && call.Writes() || slices.ContainsFunc(r.Applied, func(applied record.Ref) bool {
		if call.Resource != applied.Resource {
			return call.Resource == applied.Resource+"/status"
		}
		statusInObject := !b.Written[applied.Resource] && b.hasStatus(applied.Kind)
		return r.Trial.Phase == record.Create && call.Follows() || call.Writes() && statusInObject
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
