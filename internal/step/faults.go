package step

import (
	"slices"
	"time"

	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
)

// This file has the actions that put a fault in place, see it through and end it.

// tokenOverlap is how long a token is good after its renewal. client-go reads its file once a minute, whatever the timeout factor.
const tokenOverlap = 65 * time.Second

// inject notes the time of a fault that hits no call.
func inject(p *player, phase record.Phase) bool {
	t := p.Trial
	switch {
	case t.Fault == record.Missing:
		return takeAway(p, phase)
	case t.Fault.Drifts():
		return tamper(p)
	case t.Fault == record.Stale: // Rewind does the rest
	case t.Fault == record.TokenExpired && !t.Call.Outside():
		expire := p.servers.renewTokens()
		p.await(tokenOverlap, func(*record.Record) bool { return false })
		p.Fault("the old token expires")
		expire()
	default:
		p.Fault("from now on: %s", t.Sentence())
		if p.servers.inject(hazardOf(t, p.Baseline), p.Baseline); !t.Fault.Cuts() && t.Phase != record.Remake {
			return true
		} else if t.Fault.Cuts() && !p.servers.fired() {
			return false
		}
	}
	p.recorder.fire()
	return !p.crashed()
}

func lift(p *player, phase record.Phase) bool {
	if p.servers.lift(); p.Trial.Fault != record.Missing {
		return true
	}
	// One that a finalizer has kept was never missing, and cannot come back.
	return p.objects.bringBack() || phase == record.Delete
}

// takeAway removes a given object, and leaves the subject time to see that. In a create it has never been there.
func takeAway(p *player, phase record.Phase) bool {
	p.Fault("from now on: %s", p.Trial.Sentence())
	if p.recorder.fire(); phase != record.Create {
		p.objects.takeAway(p.Trial.Object)
		p.await(p.Baseline.Quiet, func(*record.Record) bool { return false })
	}
	return !p.crashed()
}

// tamper deletes or changes a child. If it is not there this time, or that is refused, the fault has not fired.
func tamper(p *player) bool {
	victim, found := p.Baseline.Victim(p.look())
	child := p.recorder.journal.present()[victim.UID]
	if !found || child == nil {
		return false
	}
	p.Fault("%s is %s", victim.Ref, p.Trial.Fault)
	began := time.Now()
	if !p.objects.tamper(child, p.Trial.Field) {
		return false
	}
	p.recorder.fired, p.recorder.victim = p.recorder.at(began), victim.Ref
	p.recorder.catchUp()
	return true
}

// mend ends the trial if the subject only says that all is not well, which is enough. A finalizer gets a while to let the child go.
func mend(p *player, _ record.Phase) (mended bool) {
	b, well := p.Baseline, p.look().End
	p.await(b.Recover, func(r *record.Record) bool {
		if b.AllWell(r, r.End) {
			well = r.End
		}
		victim := r.Latest(r.End)[r.Victim.UID]
		mended = b.Mended(r, r.End) && (victim.Gone || !victim.Going())
		return mended || r.End-well >= b.Linger || b.Mended(r, r.End) && r.End-r.Fired >= b.Hold
	})
	return mended && !p.crashed()
}

// admit is patient, since what is not ready by its end is seen to by Submit.
func admit(p *player, _ record.Phase) bool {
	p.await(p.Timing.Answer(), func(*record.Record) bool { return p.objects.admit() == nil })
	p.await(2*p.Baseline.Quiet, func(r *record.Record) bool {
		open := slices.ContainsFunc(r.Requests, func(request record.Request) bool { return request.Verb == "watch" && request.Succeeded() })
		return open && !slices.ContainsFunc(r.Requests, func(request record.Request) bool { return request.Follows() && r.End-request.At < p.Baseline.Quiet/3 })
	})
	return !p.crashed()
}

// cut ends the watches once they have missed the change. A watch cache that is initializing then takes a while.
func cut(p *player, _ record.Phase) bool {
	never := func(*record.Record) bool { return false }
	p.await(p.Baseline.Quiet/3, never)
	if p.servers.cut(); p.Trial.Fault == record.Initializing {
		p.await(2*p.Baseline.Quiet, never)
	}
	return !p.crashed()
}

func resume(p *player, _ record.Phase) bool {
	return p.await(p.Baseline.Recover, func(r *record.Record) bool { return len(p.Baseline.Unresumed(r)) == 0 })
}

// rewind leaves the stale view in place until the subject has acted on it and come to rest.
func rewind(p *player, _ record.Phase) bool {
	b, past := p.Baseline, judge.Past(p.look(), p.Trial.Call.Resource)
	p.Subject.Kill()
	p.servers.backdate(p.Trial.Call.Resource, past)
	if !p.await(p.Timing.Answer(), func(r *record.Record) bool { return len(r.Hits()) > 0 }) {
		return false
	}
	served := p.now.End
	p.await(b.Hold, func(r *record.Record) bool { return r.End-max(served+b.Quiet, b.LastWork(r)) >= b.Quiet })
	return !p.crashed()
}
