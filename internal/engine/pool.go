package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/record/secret"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/spec"
)

// job is the cases of one seat, which checks them in order on a plane of its own. They are of one suite.
type job struct {
	Config spec.Config
	Cases  []spec.Case
}

// pool runs jobs in worker processes. Its callbacks are called one at a time.
type pool struct {
	Began  func(spec.Case)
	Result func(spec.Case, report.Result)
	// Error is for those that belong to no case.
	Error func(text string)
	// Kept are the kubeconfigs of planes that stay up until Close.
	Kept []string

	dir     *scratch.Dir
	mu      sync.Mutex
	waiting []func()
	// queue has the jobs that no worker has taken, and busy counts those that are being done. stirred is signalled as either changes.
	queue    []job
	busy     int
	stirred  sync.Cond
	throttle throttle
	// crew is the worker of all trials, and idle are its seats whose plane is up for more.
	crew *child
	idle []*seat
	// scopes are the contexts of the present jobs: one for each subject, inside one for all under the key nil.
	scopes map[*subjectfile.File]scope
}

type scope struct {
	ctx context.Context
	end context.CancelCauseFunc
}

// scopeOf returns the context of a job, which ends when its subject or the plane's binaries turn out to be unusable.
func (p *pool) scopeOf(j job) context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	file := j.Cases[0].Subject
	if len(BySubject(j.Cases)) > 1 {
		file = nil
	}
	if _, known := p.scopes[file]; !known {
		ctx, end := context.WithCancelCause(p.scopes[nil].ctx)
		p.scopes[file] = scope{ctx, end}
	}
	return p.scopes[file].ctx
}

// Run gives every case exactly one result, whatever happens. The pool must be closed afterwards.
func (p *pool) Run(ctx context.Context, jobs []job, procs int) {
	ctx, end := context.WithCancelCause(ctx)
	p.scopes, p.waiting = map[*subjectfile.File]scope{nil: {ctx, end}}, append(p.waiting, func() { end(nil) })
	p.queue, p.stirred.L = jobs, &p.mu
	var err error
	if p.dir == nil {
		p.dir, err = scratch.New()
	}
	var group sync.WaitGroup
	for range max(procs, len(p.idle)) {
		group.Go(func() {
			for j, more := p.take(); more; j, more = p.take() {
				p.do(j, err)
			}
		})
	}
	group.Wait()
}

// take returns the next job. While others are being done, more may come.
func (p *pool) take() (j job, more bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.busy > 0 && (len(p.queue) == 0 || !p.throttle.allows(p.busy)) {
		p.stirred.Wait()
	}
	if len(p.queue) == 0 {
		return j, false
	}
	j, p.queue, p.busy = p.queue[0], p.queue[1:], p.busy+1
	return j, true
}

// rush puts jobs before the others. It is for the callbacks, during which p.mu is held.
func (p *pool) rush(jobs []job) {
	p.queue = append(jobs, p.queue...)
	p.stirred.Broadcast()
}

// do does a job, unless there is a cause for which none can be done.
func (p *pool) do(j job, cause error) {
	reported := make([]bool, len(j.Cases))
	if cause == nil {
		cause = p.work(p.scopeOf(j), j, reported)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, c := range j.Cases {
		if !reported[i] {
			p.Result(c, spec.Unchecked(c, cause))
		}
	}
	p.busy--
	p.throttle.ended()
	p.stirred.Broadcast()
}

// Close ends the workers that have a plane up, and removes all temporary files.
func (p *pool) Close() error {
	for _, end := range p.waiting {
		end()
	}
	var group errgroup.Group
	for _, s := range p.idle {
		group.Go(s.retire)
	}
	err := group.Wait()
	if p.crew != nil {
		p.crew.end()
	}
	if p.waiting, p.idle = nil, nil; p.dir == nil {
		return nil
	}
	return errors.Join(err, p.dir.Remove())
}

// hire returns a seat for a job: for trials an idle one if there is any, and for requirements one in a new worker.
func (p *pool) hire(j job) (*seat, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	trials := isTrial(j.Cases[0])
	if !trials || p.crew == nil || !p.crew.alive() {
		c, err := startChild(j.Config, p.dir.Path)
		if err != nil {
			return nil, err
		} else if !trials {
			return c.newSeat(), nil
		}
		p.crew, p.idle = c, nil
	}
	if len(p.idle) == 0 {
		return p.crew.newSeat(), nil
	}
	s := p.idle[0]
	p.idle = p.idle[1:]
	return s, nil
}

// warm adds seats to the crew, up to a number, and has each start the plane for a job like this one. It is for the callbacks.
func (p *pool) warm(j job, seats int) {
	o, err := newOrder(j.Config, j.Cases)
	o.Warm = true
	for n := p.busy + len(p.idle); err == nil && n < seats && p.throttle.allows(n); n++ {
		s := p.crew.newSeat()
		s.give(o)
		p.idle = append(p.idle, s)
	}
}

// release keeps a seat for later trials, unless it is spent.
func (p *pool) release(s *seat, spent bool) {
	if !spent {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, s)
	} else if err := s.retire(); err != nil {
		_ = p.fail(err)
	}
}

// work has a seat do a job, and returns the reason for any case that it left without a result.
func (p *pool) work(ctx context.Context, j job, reported []bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	o, err := newOrder(j.Config, j.Cases)
	if err != nil {
		return p.fail(err)
	}
	s, err := p.hire(j)
	if err != nil {
		return p.fail(fmt.Errorf("starting a worker: %w", err))
	}
	s.give(o)
	unbind := context.AfterFunc(ctx, s.stop)
	for spent := false; ; {
		m, err := s.next()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return p.fail(err)
		}
		if m.Result != nil && m.Result.Outcome == report.Error && !m.Result.Starved && ctx.Err() != nil && !errors.Is(context.Cause(ctx), errInterrupted) {
			// The worker only knows that it was told to stop.
			m.Result = new(spec.Unchecked(j.Cases[m.Index], context.Cause(ctx)))
		}
		if spent = spent || m.Unusable != spec.NoSubject; m.Idle {
			p.release(s, !unbind() || spent)
			return nil
		}
		if p.receive(j, m, reported, s); m.Finished {
			if m.Kept == "" && !isTrial(j.Cases[0]) {
				s.end()
			}
			return cmp.Or(context.Cause(ctx), errors.New("the worker was told to stop"))
		}
	}
}

func (p *pool) fail(err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	err = errors.New(new(secret.Redactor).String(err.Error())) // it may quote a panic
	p.Error(err.Error())
	return err
}

func (p *pool) receive(j job, m message, reported []bool, s *seat) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := j.Cases[m.Index]
	switch {
	case m.Kept != "":
		p.Kept, p.waiting = append(p.Kept, m.Kept), append(p.waiting, s.end)
	case m.Error != "":
		p.Error(m.Error)
	case m.Finished:
	case m.Result == nil:
		p.Began(c)
	default:
		reported[m.Index] = true
		p.Result(c, *m.Result)
		unusable := c.Subject
		if m.Unusable == spec.AllSubjects {
			unusable = nil
		}
		// Ending a scope would also end a plane that is to be kept.
		if scope, ok := p.scopes[unusable]; ok && m.Unusable != spec.NoSubject && !j.Config.Keep {
			scope.end(errors.New(m.Result.Message))
		}
	}
}
