package step

import (
	"net/http"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
)

// actions perform the steps. Each reports whether there is any point in going on.
var actions = map[record.Action]func(*player, record.Phase) bool{
	record.Inject: inject, record.Start: start, record.Submit: submit, record.Observe: observe, record.Fire: fire, record.Hold: hold,
	record.Lift: lift, record.Reach: reach, record.Settle: settle, record.Converge: converge, record.Rest: rest,
	record.Admit: admit, record.Cut: cut, record.Resume: resume, record.Mend: mend, record.Rewind: rewind,
}

// start waits until the subject looks for the kinds that are to be applied, unless the fault has got in its way.
func start(p *player, _ record.Phase) bool {
	p.keeper.starting = true
	for _, program := range p.Subject.Programs {
		p.keeper.start(program)
	}
	var unwatched []string
	for _, applied := range p.objects.applied {
		unwatched = append(unwatched, applied.resource)
	}
	ready := p.expect(p.Timing.Answer(), func(r *record.Record) bool {
		unwatched = slices.DeleteFunc(unwatched, func(resource string) bool {
			return slices.ContainsFunc(r.Requests, func(request record.Request) bool {
				return request.Resource == resource && request.Follows() && request.Status > 0 && request.Status <= http.StatusOK
			})
		})
		exited := slices.ContainsFunc(r.Processes, func(p record.Process) bool { return p.Exit != nil })
		// A scenario may apply objects that are only ever read, and asks for itself whether a permission is missing.
		enough := p.Scenario != nil && (len(unwatched) < len(p.objects.applied) || p.deniedAt() > 0)
		return enough || len(unwatched) == 0 || len(r.Hits()) > 0 || r.Fired > 0 && exited
	})
	if !ready && !p.crashed() && p.Trial.Fault == record.Missing && p.now.Fired > 0 {
		return true // it may be waiting for what is missing
	} else if !ready && !p.crashed() {
		return p.impasse("the subject never became ready: it did not list or watch %s within %s", unwatched[0], p.Timing.Answer())
	}
	return ready
}

// submit tries until the subject's webhooks let the objects through. Whoever is turned away has been told, so a lasting fault
// that keeps them out is only held, and then lifted.
func submit(p *player, phase record.Phase) bool {
	var obstacle error
	var tried record.Time
	try := func(r *record.Record) bool {
		if obstacle == nil || r.End-tried >= retryPause {
			obstacle, tried = p.objects.submit(phase, !p.Trial.Idle, r.Fired > 0), r.End
			p.recorder.obstruct(obstacle)
		}
		return obstacle == nil
	}
	if phase == record.Remake {
		p.Fault("the applied objects are made again")
	} else if phase != record.Create {
		p.Fault("the applied objects are %sd", phase)
	}
	if !try(p.look()) {
		p.expect(p.Timing.Answer(), func(r *record.Record) bool {
			// What is missing from the start has fired before the subject is up.
			return try(r) || r.Fired > 0 && (p.Trial.Fault != record.Missing || p.objects.admitted)
		})
	}
	if obstacle != nil && p.now.Fired > 0 {
		if (p.Trial.Fault.Lasting() || p.Trial.Fault.Cuts()) && !p.servers.lifted && !p.await(leastHold(p), try) {
			lift(p, phase)
		}
		p.await(p.Baseline.Recover, try)
	} else if obstacle != nil && !p.crashed() {
		return p.impasse("with no fault at work, the objects could not be submitted: %v", obstacle)
	}
	if p.keeper.starting = false; phase == record.Update {
		p.recorder.catchUp() // or the objects would seem to be up to date already
	}
	p.look()
	return obstacle == nil
}

// retryPause is the time between two tries at a webhook.
const retryPause = 100 * time.Millisecond

// observe waits until a done could be chosen, and the same one for a while: a short while if it follows a convention.
func observe(p *player, _ record.Phase) bool {
	var last judge.Choice
	var since record.Time
	stays := func(r *record.Record) bool {
		choice, ok := judge.ChooseDone(r)
		if choice != last {
			last, since = choice, r.End
		}
		// Where a permission is missing, what it settles on may be where it is stuck.
		return ok && (choice.Plain && r.End-since >= p.Baseline.Quiet || r.End-since >= p.Baseline.Linger && p.deniedAt() == 0)
	}
	// A status that keeps changing may still have something in common with the other run's.
	if !p.expect(p.Baseline.Recover, stays) && (last.Done == "" || p.deniedAt() > 0) && !p.crashed() {
		return p.impasse("with no fault at work, the objects did not seem to be done within %s, and the workload has no done to say otherwise: %s",
			p.Baseline.Recover, judge.Unsettled(p.now))
	}
	return true
}

// fire gives up once the subject has come to rest without the call.
func fire(p *player, phase record.Phase) bool {
	if !p.await(p.Baseline.Recover, func(r *record.Record) bool { return r.Fired > 0 || arrived(p, phase) }) {
		return missed(p, phase)
	}
	patience := p.Baseline.Quiet
	if p.Trial.Own { // it keeps its own time
		patience += p.Baseline.Hold
	}
	return p.await(patience, func(r *record.Record) bool { return r.Fired > 0 })
}

// hold leaves a lasting fault in place until there is no more to learn from it.
func hold(p *player, phase record.Phase) bool {
	b, onset, least := p.Baseline, judge.Onset(p.now), leastHold(p)
	p.await(least+2*b.Tell+2*b.Hold, func(r *record.Record) bool {
		held, hits := r.End-onset, r.Hits()
		paceKnown := held >= b.Tell || len(hits) == 0 || r.End-hits[len(hits)-1].At >= judge.Pause
		if held < least && !doesWithout(p, phase) || !paceKnown && !judge.Hot(r) {
			return false
		}
		lie, _ := b.Lie(r, phase)
		return len(lie) > 0 || b.Heard(r)
	})
	p.recorder.catchUp()
	return truthful(p, phase) && !doesWithout(p, phase)
}

// doesWithout reports whether the objects have been created or deleted although a given one is missing. Then it is optional.
func doesWithout(p *player, phase record.Phase) bool {
	return p.Trial.Fault == record.Missing && phase != record.Running && p.now.Reached(phase, p.now.End)
}

// leastHold is longer for a refusal or a lack, on which a subject may give up.
func leastHold(p *player) time.Duration {
	if t := p.Trial; t.Fault == record.Missing && t.Phase == record.Running {
		return 2 * p.Baseline.Quiet
	} else if t.Fault == record.Refused || t.Fault == record.Missing {
		return p.Baseline.Hold
	}
	return p.Baseline.Quiet
}

// truthful waits until it is known whether what the subject has claimed is true, and reports whether it is.
func truthful(p *player, phase record.Phase) (honest bool) {
	known := p.await(2*(p.Baseline.Quiet+max(p.Baseline.Lag, p.Baseline.LagIn(p.now))), func(r *record.Record) bool {
		lie, open := p.Baseline.Lie(r, phase)
		honest = len(lie) == 0
		return !open
	})
	if known && !honest { // a subject that a busy machine has slowed may be given that much more, in place of a repeat
		p.await(p.Baseline.Quiet, func(*record.Record) bool { return false })
	}
	return known && honest
}

func reach(p *player, phase record.Phase) bool {
	return p.expect(p.Baseline.Recover, func(*record.Record) bool { return arrived(p, phase) }) || missed(p, phase)
}

// arrived reports whether the objects are as far in a phase as they will get.
func arrived(p *player, phase record.Phase) bool {
	return p.now.Reached(phase, p.now.End) || phase == record.Update && p.Baseline.LeftBehind(p.now, p.now.End)
}

// missed ends a trial whose phase did not end. With no fault at work that is an error and no verdict, unless it is a deletion:
// done may be wrong, but gone is not.
func missed(p *player, phase record.Phase) bool {
	if p.now.Fired == 0 && !p.crashed() && (phase != record.Delete || p.deniedAt() > 0) {
		return p.impasse("with no fault at work, the workload was not %s within %s: %s", phase.Goal(), p.Baseline.Recover, judge.Standing(p.now, phase, p.now.End))
	}
	return false
}

// settle waits until the subject has stopped calling for the objects, or shows that it will not. A clean run waits longer, to see every call.
func settle(p *player, _ record.Phase) bool {
	silence := p.Baseline.Quiet / 6
	if p.Trial.Clean() {
		silence = p.Baseline.Quiet
	} else if p.now.Fired > 0 {
		silence += p.Baseline.LagOf(p.Trial)
	}
	began := p.now.End
	p.await(3*silence, func(r *record.Record) bool { return r.End-max(began, p.Baseline.LastWork(r)) >= silence })
	p.Must(p.recorder.journal.catchUp(p.Ctx), "recording")
	p.look()
	return !p.crashed()
}

// converge waits for the end state of the clean runs or, in one of those, for what is left to go.
func converge(p *player, phase record.Phase) bool {
	b, limit := p.Baseline, p.Baseline.Linger
	if !p.Trial.Clean() && phase != record.Running && !judge.Claims(p.now, phase) {
		limit = b.Recover // with no finalizer, nothing says when the clean-up has ended
	}
	if !truthful(p, phase) {
		return false
	}
	var looked time.Duration
	p.await(limit, func(r *record.Record) bool {
		if r.End-looked < b.Quiet/10 { // a state takes long to work out
			return false
		}
		looked = r.End
		return len(b.WrongEnd(r, phase, r.End)) == 0
	})
	return !p.crashed() && b.Converged(p.now, phase)
}

// rest watches a clean run for the whole of the time. After a fault, it does so only while the writes go on.
func rest(p *player, _ record.Phase) bool {
	b, began := p.Baseline, p.now.End
	p.await(b.Quiet+b.Hold, func(r *record.Record) bool {
		return !p.Trial.Clean() && r.End-max(began, b.LastWork(r)) >= b.Hold/5
	})
	return !p.crashed()
}
