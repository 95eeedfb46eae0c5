package plan

import (
	"cmp"
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// This file plans the trials with a second fault, on a call that only the first brings about. They come from a trial's record.

const (
	// maxFirstFaults is how many trials have second faults at the level core, and maxSecondFaults how many each has.
	maxFirstFaults  = 3
	maxSecondFaults = 2
	secondFaults    = "a second fault, past the limit"
)

// FollowUps returns the trials that are planned from the record of one that has broken no rule.
func (p *Plan) FollowUps(first Trial, r *record.Record) []Trial {
	switch {
	case first.hasSecondFaults:
		return p.faultsAfterRefusal(first, r)
	case len(first.fields) == 1:
		return p.faultsDuringChange(first, r)
	}
	return nil
}

// isNew reports whether a request is for a call that no clean run makes, and on which a fault can be tried.
func (p *Plan) isNew(request record.Request) bool {
	return !p.cleanCalls[request.Call] && !passedOver(request.Call) && !request.Informer && !request.OnLease()
}

// faultsAfterRefusal returns the trials that refuse, besides the call of a trial, a call that the subject has made only after that was refused.
func (p *Plan) faultsAfterRefusal(first Trial, r *record.Record) (trials []Trial) {
	f, taken := r.Faults[0], map[string]bool{}
	var calls []record.Call
	for _, request := range r.Requests {
		underFault := f.Fired > 0 && request.At > f.Fired && request.At < f.Lifted
		if underFault && p.isNew(request) && !slices.Contains(calls, request.Call) {
			calls = append(calls, request.Call)
		}
	}
	slices.SortFunc(calls, func(a, b record.Call) int { return cmp.Compare(a.String(), b.String()) })
	cause := first.Steps.Faults()[0]
	before := first.Steps[:slices.Index(first.Steps, step.Step(cause))+1]
	for i, call := range calls {
		kind := fault.Refused
		if call.OverTCP() {
			kind = fault.Unreachable
		}
		second := inject(kind, scenario.FaultOn(call), cause.Phase, "")
		slug := unique(call.Slug(), call.String(), taken)
		second.As = cause.As + "+" + slug
		t := newTrial(second, slices.Concat(before, step.List{second, &step.Submit{Phase: cause.Phase}}, await(step.Fired, step.Refusals), step.List{step.LiftAll()}, recovery()))
		t.Name, t.Sentence, t.Group = first.Name+"+"+slug+"."+kind.Name, first.Sentence+", and then "+t.Sentence, first.Group
		t.Target += ", after a fault on " + first.Target
		if i >= maxSecondFaults || first.pastSecondFaults {
			t.Spared = secondFaults
		}
		trials = append(trials, t)
	}
	return trials
}

// allowSecondFaults notes the calls that need no first fault, and which trials have second faults only at the level strict.
func (p *Plan) allowSecondFaults(c cleanRuns) {
	p.cleanCalls = map[record.Call]bool{}
	for _, request := range slices.Concat(c.first.Requests, c.second.Requests) {
		p.cleanCalls[request.Call] = p.cleanCalls[request.Call] || !request.OnEvents() // a Warning is sent by other code than a Normal Event
	}
	n := 0
	for i := range p.Trials {
		if t := &p.Trials[i]; t.hasSecondFaults && t.Spared == "" {
			t.pastSecondFaults = n >= maxFirstFaults
			n++
		}
	}
}
