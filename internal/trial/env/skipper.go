package env

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/telltale/telltale/internal/process/idle"
	"github.com/telltale/telltale/internal/process/timeshift"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/timing"
)

// The length of a skip. Timers that are due within one fire together, at its end. So a skip goes only to the next timer just after
// something has changed, and grows with the time for which nothing has.
const (
	shortestSkip = 5 * time.Millisecond
	// longestExactSkip bounds a skip to the next timer, and the least skip of a long wait.
	longestExactSkip = time.Second
	// A skip is a tenth of the time since the last change, and at least a hundredth of the wait so far.
	skipsPerQuiet, skipsPerWait = 10, 100
)

// skipper is the Clock of a trial that skips the time in which nothing can happen but a timer.
type skipper struct {
	*timing.SkippingClock
	env     *Env
	subject *subjectClock

	// planePIDs readies the plane for skipping, and returns its processes.
	planePIDs func() ([]int, error)
	// seen is the activity that the last look at the record has shown.
	seen activity
	// waitBegan and waitEnds bound the present wait.
	waitBegan, waitEnds time.Time
	// mostAhead is how far the clock may get ahead of real time for now.
	mostAhead time.Duration
}

// activity counts what has happened. busy says that the subject is owed an answer or an event.
type activity struct {
	count int
	busy  bool
}

func newSkipper(e *Env, subject *subjectClock) (*skipper, error) {
	s := &skipper{SkippingClock: e.Plane.Clock, env: e, mostAhead: timing.Forever, subject: subject, planePIDs: sync.OnceValues(e.Plane.PrepareToSkip)}
	for _, p := range e.Servers.proxies {
		if err := s.subject.adoptAtFirstCall(p); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// whyRealTime says whose clock cannot be moved, or returns nil.
func (s *skipper) whyRealTime() error {
	if err := s.subject.whyRealTime(); err != nil {
		return err
	}
	_, err := s.planePIDs()
	return err
}

func (s *skipper) activity() activity {
	e := s.env
	now := activity{count: e.Recorder.journal.length()}
	for _, p := range e.Servers.proxies {
		calls, busy := p.Activity()
		now.count, now.busy = now.count+calls, now.busy || busy
	}
	for _, server := range e.Servers.outside {
		now.count += server.countCalls()
	}
	for _, l := range e.Restarter.launches {
		if l.Ended() {
			now.count++
		}
	}
	return now
}

// Sleep lets time pass until there is something new to look at. While all is idle it skips, and may go well past the duration, though
// not past the end of the present wait. Otherwise it returns after the duration in real time.
func (s *skipper) Sleep(ctx context.Context, d time.Duration) error {
	e := s.env
	if s.Ahead() >= s.mostAhead || s.whyRealTime() != nil {
		return s.SkippingClock.Sleep(ctx, d)
	}
	planePIDs, _ := s.planePIDs() // whyRealTime has seen to the error
	quietSince := e.Recorder.zero.Add(s.lastChange())
	nextLook := s.Now().Add(max(d, s.Now().Sub(quietSince)/3))
	for deadline := time.Now().Add(d); ctx.Err() == nil; {
		pids, isIdle := s.idle(planePIDs, deadline)
		switch now := s.Now(); {
		case !isIdle && time.Now().Before(deadline):
			awaitLull(append(pids, planePIDs...), deadline)
		case !isIdle || s.activity() != s.seen || !now.Before(nextLook) || !now.Before(s.waitEnds) || s.Ahead() >= s.mostAhead:
			return nil
		default:
			grown := max(shortestSkip, now.Sub(quietSince)/skipsPerQuiet, min(now.Sub(s.waitBegan)/skipsPerWait, longestExactSkip))
			if err := s.skip(pids, grown, min(s.waitEnds.Sub(now), s.mostAhead-s.Ahead())); err != nil {
				return err
			}
			deadline = time.Now().Add(d)
			awaitLull(append(pids, planePIDs...), deadline) // the skip has woken them
		}
	}
	return context.Cause(ctx)
}

// lastChange is when the present step began or, if later, an object last changed or a process started.
func (s *skipper) lastChange() record.Time {
	r := s.env.Record
	at := s.env.Baseline.LastChange(r)
	for _, p := range r.Processes {
		at = max(at, p.Began)
	}
	if len(r.Steps) > 0 {
		at = max(at, r.Steps[len(r.Steps)-1].Began)
	}
	return at
}

// planeIdleWork is the processor time that the plane's own timers may take while it is found to be idle, besides a share of the time.
const planeIdleWork = 300 * time.Microsecond

// awaitLull returns once processes have used hardly any processor time for a millisecond, or at a deadline. That costs far less
// than to look at each of their threads.
func awaitLull(pids []int, deadline time.Time) {
	for {
		used := idle.ProcessorTime(pids...)
		time.Sleep(time.Millisecond)
		if idle.ProcessorTime(pids...)-used < planeIdleWork || time.Now().After(deadline) {
			return
		}
	}
}

// idle reports whether nothing can happen but a timer, and returns the subject's processes. Sleeping threads alone do not show that,
// since a call or an event may be on its way through this process. So all others must sleep after this one has caught up, and must
// not have run since before that.
func (s *skipper) idle(planePIDs []int, deadline time.Time) (pids []int, _ bool) {
	before := s.activity()
	if before.busy {
		return nil, false
	}
	pids, supervisors, onClock := s.subject.running()
	others := slices.Concat(planePIDs, supervisors)
	all := slices.Concat(pids, others)
	begun, usedBySubject, usedByOthers := time.Now(), idle.ProcessorTime(pids...), idle.ProcessorTime(others...)
	nothingRan := func() bool {
		return s.activity() == before && idle.ProcessorTime(pids...) == usedBySubject &&
			idle.ProcessorTime(others...)-usedByOthers < planeIdleWork+time.Since(begun)/50
	}
	// To look at each thread costs the most, so it is done only if nothing has run so far.
	return pids, onClock && idle.CatchUp(deadline) && nothingRan() && idle.Asleep(all...) && nothingRan()
}

// skip moves all clocks to the next timer or by a length, whichever is more, but not past a limit.
func (s *skipper) skip(pids []int, length, limit time.Duration) error {
	processes, nextTimer := s.subject.among(pids), min(s.env.Plane.NextTimer(), longestExactSkip)
	for _, p := range processes {
		nextTimer = min(nextTimer, p.NextTimer())
	}
	length = min(max(length, nextTimer), limit, max(s.NextWake(), shortestSkip))
	err := s.env.Plane.Skip(length, func(ahead time.Duration) {
		for _, p := range processes {
			_ = p.Set(timeshift.Offsets{Wall: ahead, Monotonic: ahead - p.joined}) // it fails only if the process has ended
		}
	})
	if err != nil {
		return fmt.Errorf("moving the plane's clock: %w", err)
	}
	s.env.Recorder.noteSkip(length)
	for _, p := range processes {
		p.Wake()
	}
	return nil
}
