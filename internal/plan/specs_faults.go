package plan

import (
	"cmp"
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

// This file plans the faults on calls that only a change of the spec brings about. They come from the record of that change's trial.

const (
	// specsWithCommonCalls is how many changes get faults on a call to a resource that the clean runs write too. Nearly every change
	// updates a child with the same code, whereas a call to another resource belongs to its field.
	specsWithCommonCalls = 3
	// maxSpecCalls is how many calls of one change get faults at the level core.
	maxSpecCalls   = 2
	laterSpecCalls = "faults during a change of the spec, past the limit"
)

// specCall is a call, with the first of its requests, and the stage that has made it.
type specCall struct {
	record.Request
	stage record.Action
}

// faultsDuringChange returns the trials that repeat a change with a fault on one of its calls.
func (p *Plan) faultsDuringChange(change Trial, r *record.Record) (trials []Trial) {
	taken := map[string]bool{}
	for i, call := range p.callsOfChange(change, r) {
		slug := unique(call.Slug(), call.String(), taken)
		stage := slices.IndexFunc(change.Steps, func(s step.Step) bool {
			spec, is := s.(*step.Spec)
			return is && spec.Stage == call.stage
		})
		for _, kind := range callFaults() {
			refuses := kind == fault.Refused || kind == fault.Unreachable
			// Client libraries retry other lasting faults, for a time that only a clean run of this spec could tell from silence.
			if !kind.Fits(call.Call, p.baseline.Services) || kind.Lasting && !refuses || kind == fault.Delayed || kind.CanHit != nil && !call.Outside() && !kind.CanHit(call.Request) {
				continue
			}
			f := inject(kind, scenario.FaultOn(call.Call), record.Spec, slug)
			t := newTrial(f, slices.Concat(change.Steps[:stage], step.List{f, &step.Spec{Stage: record.ChangeUnderFault}, &step.Lift{Name: f.As}, change.Steps[stage]}))
			t.Name, t.Sentence, t.Group = change.Name+"+"+slug+"."+kind.Name, change.Sentence+", and "+t.Sentence, change.Group
			t.Target += ", after a change of " + change.Target
			if i >= maxSpecCalls || !refuses && kind != fault.Killed {
				t.Spared = laterSpecCalls
			}
			trials = append(trials, t)
		}
	}
	return trials
}

// callsOfChange returns the calls that no clean run makes, of those stages of a trial that have plainly worked. Writes come first.
func (p *Plan) callsOfChange(change Trial, r *record.Record) (calls []specCall) {
	b := p.baseline
	for _, stage := range []record.Action{record.ChangeToOther, record.ChangeBack} {
		s, reached := b.SpecStage(r, stage)
		if !reached || !b.Applies(r, s) {
			break
		}
		for _, request := range r.Requests {
			_, isCommon := b.Written[request.Base()]
			switch {
			case request.At < s.Began || request.At > s.Ended || isCommon && !change.triesCommonCalls:
			case !p.isNew(request) || request.OnEvents() || slices.ContainsFunc(r.Applied, request.Names):
			case !slices.ContainsFunc(calls, func(known specCall) bool { return known.Call == request.Call }):
				calls = append(calls, specCall{request, stage})
			}
		}
	}
	slices.SortFunc(calls, func(a, b specCall) int {
		if a.Writes() != b.Writes() && a.Writes() {
			return -1
		} else if a.Writes() != b.Writes() {
			return 1
		}
		return cmp.Compare(a.String(), b.String())
	})
	return calls
}
