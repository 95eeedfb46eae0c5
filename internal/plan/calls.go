package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// site is a call in a phase, or that call for one of its objects.
type site struct {
	phase record.Phase
	// spec chooses the requests, and has no effect yet.
	spec scenario.Fault
	// call names the call in ids, and object, if the site is narrowed to one, follows it there.
	call, object string
	// lastingOnly is set for an object that a fault which fires once hits in the trials of the whole call already.
	lastingOnly bool
	// afterStart has the fault begin only once the informers have listed their kinds, so that it hits the live lists alone.
	afterStart bool
	// cannotHit are the faults that would hit none of its requests, such as a conflict on a write with no precondition.
	cannotHit []*fault.Kind
}

// calls tries each fault that fits on each call that both clean runs have made, and on that call for single objects.
func calls(p *Plan, c cleanRuns) {
	var sites []site
	for _, phase := range c.phases() {
		sites = append(sites, p.sitesIn(phase, c)...)
	}
	spared := sparing(c.first, sites)
	for _, s := range sites {
		for _, kind := range fitting(s, c) {
			f := inject(kind, s.spec, s.phase, s.call+s.object)
			var afterFiring step.List
			if kind.Prolonged {
				afterFiring = step.List{step.OutageOver.Step(), step.LiftAll()}
			} else if kind.Lasting {
				afterFiring = holdAndLift()
			}
			t := newTrial(f, c.wholeLife(f, afterFiring))
			if s.afterStart {
				t.Steps = slices.Insert(t.Steps, slices.Index(t.Steps, step.Step(f)), step.Step(step.Ready.Step()))
			}
			t.hasSecondFaults = kind == fault.Refused && s.object == "" && !s.spec.Own && !s.spec.Call().OnEvents()
			t.Group, t.Spared, t.rank = string(s.phase)+"."+s.call+"."+kind.Name, spared(s, kind), s.rank(kind)
			p.Trials = append(p.Trials, t)
		}
	}
}

func (p *Plan) sitesIn(phase record.Phase, c cleanRuns) (sites []site) {
	a, b := requestsOf(c.first, phase, c.Baseline), requestsOf(c.second, phase, c.Baseline)
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(all, func(a, b record.Call) int { return cmp.Compare(a.String(), b.String()) })
	taken := map[string]bool{}
	for _, call := range slices.DeleteFunc(slices.Compact(all), passedOver) {
		whole := site{phase: phase, spec: scenario.FaultOn(call)}
		whole.spec.Own = !slices.ContainsFunc(slices.Concat(a[call], b[call]), func(request record.Request) bool { return !c.Own.Has(request) })
		if a[call] == nil || b[call] == nil {
			if !whole.spec.Own {
				p.Unsteady = append(p.Unsteady, fmt.Sprintf("%s (%s)", call, phase))
			}
			continue
		}
		whole.call = unique(call.Slug(), call.String(), taken)
		whole.cannotHit = cannotHit(whole, a[call], b[call])
		p.Calls++
		if call.Verb == "list" && !whole.spec.Own && slices.ContainsFunc(a[call], c.Own.Has) {
			live := whole
			whole.spec.Own, live.object, live.afterStart = true, "@live", true
			sites = append(sites, live)
		}
		sites = append(sites, whole)
		narrowed, passed := narrow(whole, a[call], b[call], c.first.Applied)
		for _, one := range narrowed {
			one.spec.Own = whole.spec.Own || c.Own.Has(record.Request{Call: call, Target: one.spec.Target})
			one.cannotHit = cannotHit(one, a[call], b[call])
			sites = append(sites, one)
		}
		p.drop(alikeObjects, passed*len(fitting(whole, c)))
	}
	return sites
}

// cannotHit lists the faults for which one of the clean runs has no request at a site.
func cannotHit(s site, first, second []record.Request) []*fault.Kind {
	return slices.DeleteFunc(callFaults(), func(kind *fault.Kind) bool {
		hit := func(request record.Request) bool {
			return (s.spec.Target == "" || s.spec.Target == request.Target) && kind.CanHit(request)
		}
		return kind.CanHit == nil || s.spec.Call().Outside() || slices.ContainsFunc(first, hit) && slices.ContainsFunc(second, hit)
	})
}

// callFaults lists the kinds that are tried on calls, the likeliest to find something first.
func callFaults() []*fault.Kind {
	return slices.DeleteFunc(fault.Kinds(), func(kind *fault.Kind) bool { return kind.Fits == nil })
}

// fitting lists those that are tried at a site. A server that is down is so for all objects. The subject's own work gets no outage,
// since it is right to exit if it cannot start, and Kubernetes then restarts it for as long as it takes.
func fitting(s site, c cleanRuns) []*fault.Kind {
	return slices.DeleteFunc(callFaults(), func(kind *fault.Kind) bool {
		return !kind.Fits(s.spec.Call(), c.Services) || slices.Contains(s.cannotHit, kind) ||
			s.lastingOnly && !kind.Lasting || kind.Prolonged && (s.object != "" || s.spec.Own)
	})
}

// rank is that of the site's trial with a fault. Errors are dropped most often where effects are made, and a call as a
// whole says most about its objects. A lagging cache finds what no other fault does, though an informer's watch is the subject's own work.
func (s site) rank(kind *fault.Kind) int {
	if kind == fault.Delayed {
		return 1
	}
	call, n := s.spec.Call(), slices.Index(callFaults(), kind)
	if !call.Writes() {
		n++
	}
	if s.object != "" {
		n += 2
	}
	if s.spec.Own || call.OnEvents() || call.Resource == call.Base()+"/status" {
		n += len(callFaults())
	}
	return n
}

// requestsOf returns the requests of a clean run's phase. A watch that is merely renewed is not among them, and nor is an election.
func requestsOf(r *record.Record, phase record.Phase, b *analysis.Baseline) map[record.Call][]record.Request {
	began, _ := r.Span(phase)
	settled, _ := r.Step(phase, record.Settle)
	// What comes long after the subject's last work is the doing of a timer, and would seldom fall into this phase of a trial.
	until := min(settled.Ended, b.WorkEnded(r, record.Period{From: settled.Began, To: settled.Ended})+b.Quiet)
	requests, watching := map[record.Call][]record.Request{}, map[record.Call]bool{}
	for _, request := range r.Requests {
		if request.At < began {
			watching[request.Call] = request.Verb == "watch"
		} else if request.At <= until && !watching[request.Call] && !b.Elects(request) {
			requests[request.Call] = append(requests[request.Call], request)
		}
	}
	return requests
}

// passedOver reports whether a call is left alone: discovery, and the repeat of an Event, which comes and goes with timing.
func passedOver(call record.Call) bool {
	return !call.Outside() && !call.OnResource() || call.OnEvents() && call.Writes() && call.Verb != "create"
}
