package step

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/process/stall"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/spec"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/timing"
)

// ErrStarved is why a trial has no result on a machine that did not let the subject run.
var ErrStarved = errors.New("the machine is overloaded, and the subject was starved of processor time")

// player is a trial in progress.
type player struct {
	*spec.Scene
	Recipe
	servers  *servers
	objects  *objects
	keeper   *keeper
	recorder *recorder
	// collector is nil where the real one runs, and on a cluster that is not ours.
	collector *collector
	// now is the record as it was at the last look.
	now *record.Record
}

// newPlayer makes all that is there before the subject starts.
func newPlayer(s *spec.Scene, recipe Recipe) *player {
	p := &player{Scene: s, Recipe: recipe, servers: startServers(s, recipe.Workload)}
	p.objects = giveObjects(s, recipe, p.servers.variables)
	p.keeper = &keeper{scene: s, baseline: recipe.Baseline, retried: map[*subject.Program]bool{}}
	p.recorder = startRecorder(s, recipe, p.servers, p.objects, p.keeper)
	if !s.Plane.Has(plane.Controllers) && s.Plane.Has(plane.Disposable) {
		p.collector = newCollector(p.recorder.journal, p.objects)
	}
	return p
}

// play performs a trial's steps until one finds that there is no point in going on, and returns the record.
func play(s *spec.Scene, recipe Recipe) *record.Record {
	p := newPlayer(s, recipe)
	meter, whole := stall.Start(p.pids), (*record.Record)(nil)
	defer func() {
		stalls := &record.Record{Stalls: p.recorder.periods(meter.Stop())}
		if end := p.recorder.at(time.Now()); whole == nil { // an error has ended it
			if s.Ctx.Err() == nil && judge.Deprived(stalls, judge.Chance{Period: record.Period{From: end - s.Timing.Answer(), To: end}}) {
				s.Starved = ErrStarved
			}
		} else {
			whole.Stalls = stalls.Stalls
		}
	}()
	for _, step := range script(recipe) {
		if p.servers.lifted && slices.Contains([]record.Action{record.Fire, record.Hold, record.Cut, record.Lift}, step.Action) {
			continue // Submit has seen to them
		}
		p.recorder.begin(step)
		p.look()
		if !actions[step.Action](p, step.Phase) {
			break
		}
	}
	p.servers.check()
	whole = p.recorder.whole()
	whole.Retries = retries(p, whole)
	return whole
}

// pids returns those of the subject once the apiserver has answered, so that a wait for that is a stall too. Its own threads say
// little: most of their work keeps no call waiting. Any goroutine may call it.
func (p *player) pids() (pids []int) {
	ctx, cancel := context.WithTimeout(p.Ctx, p.Timing.Probe())
	defer cancel()
	_ = p.Plane.Ping(ctx) // the Stage looks after its health
	for _, program := range p.Subject.Programs {
		if process := program.Process(); process != nil && !process.Ended() {
			pids = append(pids, process.PID())
		}
	}
	return pids
}

// look brings the record up to the present, which so far is the end of the step.
func (p *player) look() *record.Record {
	p.now = p.recorder.snapshot()
	return p.now
}

// await reports whether a condition came true within the limit. Meanwhile it collects garbage and looks after the
// subject's process, and gives up if that has crashed.
func (p *player) await(limit time.Duration, condition func(*record.Record) bool) (met bool) {
	over := func() bool {
		p.servers.check()
		if p.collector != nil {
			p.Must(p.collector.work(p.Ctx), "standing in for the garbage collector")
		}
		if l := p.keeper.tend(p.look(), p.servers.lifted); l != nil && p.Scenario != nil && (!p.keeper.starting || p.deniedAt() > 0) {
			p.Fail("the subject keeps running while no fault is at work", l.title()+" "+l.Obituary())
		} else if l != nil {
			p.giveUp("with no fault at work, " + l.title() + " " + l.Obituary())
		}
		met = !p.crashed() && condition(p.now)
		return met || p.crashed()
	}
	// Most waits are short. In a long one, looking costs more than it could save.
	eager := min(limit, time.Second)
	ended, err := timing.Wait(p.Ctx, 3*timing.Poll, eager, over)
	if !ended && err == nil && eager < limit {
		ended, err = timing.Wait(p.Ctx, 12*timing.Poll, limit-eager, over)
	}
	p.Must(err, "waiting for the subject")
	if !ended { // so that nothing is missing only because a watch is late
		p.recorder.catchUp()
		over()
	}
	return met
}

// expect is await for what must happen if all is well. A clean run gives up sooner once a permission has been denied.
func (p *player) expect(limit time.Duration, condition func(*record.Record) bool) (met bool) {
	p.await(limit, func(r *record.Record) bool {
		met = condition(r)
		if met || !p.Trial.Clean() || p.Scenario != nil {
			return met
		}
		denied := p.deniedAt()
		return denied > 0 && r.End-denied >= p.Baseline.Tell
	})
	return met && !p.crashed()
}

// crashed reports whether the subject is gone for good.
func (p *player) crashed() bool { return p.recorder.barred || judge.Dead(p.now) }
