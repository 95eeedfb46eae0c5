package sweep

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
)

// faults has those of a call, the likeliest to find something first.
var faults = []record.Fault{record.Refused, record.Killed, record.LostReply, record.Conflict, record.Failing, record.Delayed, record.Throttled}

// plan is the trials that two clean runs come to, the likeliest to find something first.
type plan struct {
	calls  int
	trials []record.Trial
	// unsteady are the calls that only one of them made, and that are not tried.
	unsteady []string
	// dropped counts the trials that no level has, by what they would have been about.
	dropped map[string]int
}

func newPlan(first, second *record.Record, baseline *judge.Baseline) (p plan) {
	own := baseline.Own
	p.dropped = map[string]int{}
	for _, phase := range record.Phases() {
		if phase == record.Delete && baseline.Hangs {
			continue
		}
		a, b := requestsOf(first, phase, baseline), requestsOf(second, phase, baseline)
		calls := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
		slices.SortFunc(calls, func(a, b record.Call) int { return cmp.Compare(a.String(), b.String()) })
		taken := map[string]bool{}
		for _, call := range slices.DeleteFunc(slices.Compact(calls), passedOver) {
			forObjects := func(request record.Request) bool { return !own.Has(request) }
			whole := record.Trial{Phase: phase, Call: call, Own: !slices.ContainsFunc(slices.Concat(a[call], b[call]), forObjects)}
			if a[call] == nil || b[call] == nil {
				if !whole.Own {
					p.unsteady = append(p.unsteady, fmt.Sprintf("%s (%s)", call, phase))
				}
				continue
			}
			whole.Place = string(phase) + "." + unique(call.Slug(), call.String(), taken)
			p.calls++
			p.add(whole, true)
			narrowed, passed := narrowings(whole, a[call], b[call], first.Applied)
			for _, narrow := range narrowed {
				narrow.Own = whole.Own || own.Has(record.Request{Call: call, Target: narrow.Target})
				p.add(narrow.Trial, !narrow.first)
			}
			p.drop(alikeObjects, passed*len(fitting(whole, true)))
		}
	}
	// A service's 409 to a create would say that the thing exists, which would be our lie.
	p.trials = slices.DeleteFunc(p.trials, func(t record.Trial) bool {
		return t.Fault == record.Conflict && t.Call.Creates() && slices.Contains(baseline.Services, t.Call.Service)
	})
	p.spare(first)
	p.disturb(cleanRuns{first, second, baseline})
	slices.SortStableFunc(p.trials, func(a, b record.Trial) int { return rank(a) - rank(b) })
	return p
}

// unique returns a slug that is not taken, with a checksum of what it stands for if need be.
func unique(slug, full string, taken map[string]bool) string {
	if taken[slug] {
		slug += fmt.Sprintf("-%08x", crc32.ChecksumIEEE([]byte(full)))
	}
	taken[slug] = true
	return slug
}

// rank is lower for a trial that is likelier to find something. Errors are dropped most where effects are made, and a call
// as a whole says most about its objects.
func rank(t record.Trial) int {
	n := slices.Index(faults, t.Fault)
	if n < 0 || t.Phase == record.Remake { // there are few of them, and each tries something else
		return 1
	}
	if !t.Call.Writes() {
		n++
	}
	if t.Narrow() {
		n += 2
	}
	if t.Own || t.Call.OnEvents() || t.Call.Resource == t.Call.Base()+"/status" {
		n += len(faults)
	}
	return n
}

// requestsOf returns the requests of a clean run's phase. A watch that is merely renewed is none, and nor is an election.
func requestsOf(r *record.Record, phase record.Phase, b *judge.Baseline) map[record.Call][]record.Request {
	began, _ := r.Span(phase)
	settled, _ := r.Step(phase, record.Settle)
	requests, watching := map[record.Call][]record.Request{}, map[record.Call]bool{}
	for _, request := range r.Requests {
		if request.At < began {
			watching[request.Call] = request.Verb == "watch"
		} else if request.At <= settled.Ended && !watching[request.Call] && !b.Elects(request) {
			requests[request.Call] = append(requests[request.Call], request)
		}
	}
	return requests
}

// passedOver reports whether a call is left alone: discovery, and the repeat of an Event, which comes and goes with timing.
func passedOver(call record.Call) bool {
	return !call.Outside() && !call.OnResource() || call.OnEvents() && call.Writes() && call.Verb != "create"
}

func (p *plan) add(t record.Trial, once bool) { p.trials = append(p.trials, fitting(t, once)...) }

// fitting returns a trial for each fault that fits a call: the lasting ones, and with once the others too.
func fitting(t record.Trial, once bool) (trials []record.Trial) {
	for _, t.Fault = range faults {
		if t.Name = t.Place + "." + string(t.Fault); applies(t.Fault, t.Call) && (once || t.Fault.Lasting()) {
			trials = append(trials, t)
		}
	}
	return trials
}

func applies(fault record.Fault, call record.Call) bool {
	switch fault {
	case record.Delayed:
		return call.Verb == "watch"
	case record.Conflict: // to a create, the apiserver's 409 would be a lie: that the object exists
		return call.Writes() && call.Verb != "create"
	case record.LostReply, record.Killed:
		return call.Writes() && !call.OnEvents()
	}
	return true
}
