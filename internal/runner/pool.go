package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/scratch"
	"github.com/telltale/telltale/internal/spec"
	"github.com/telltale/telltale/internal/subject"
)

// Job is the cases of one worker, which checks them in order on a plane of its own. They are of one suite.
type Job struct {
	Config spec.Config
	Cases  []spec.Case
}

// Pool runs jobs in worker processes. Its callbacks are called one at a time.
type Pool struct {
	Procs int
	// Stagger is the time between the starts of two workers, for more of them than can start their planes at once.
	Stagger time.Duration
	Began   func(spec.Case)
	Result  func(spec.Case, report.Result)
	// Errors are those that belong to no case, and Kept the kubeconfigs of planes that stay up until Close.
	Errors, Kept []string

	dir      *scratch.Dir
	mu       sync.Mutex
	unusable map[*subject.File]error
	waiting  []func()
	// running holds the way to stop each worker that has only one subject.
	running map[*Job]context.CancelCauseFunc
}

// Run gives every case exactly one result, whatever happens. The pool must be closed afterwards.
func (p *Pool) Run(ctx context.Context, jobs []Job) {
	p.unusable, p.running = map[*subject.File]error{}, map[*Job]context.CancelCauseFunc{}
	var group errgroup.Group
	group.SetLimit(p.Procs)
	var err error
	if p.dir == nil {
		p.dir, err = scratch.New()
	}
	for i, job := range jobs {
		if i > 0 && i < p.Procs {
			select {
			case <-ctx.Done():
			case <-time.After(p.Stagger):
			}
		}
		group.Go(func() error {
			reported := make([]bool, len(job.Cases))
			cause := err
			if cause == nil {
				cause = p.work(ctx, &job, reported)
			}
			p.mu.Lock()
			defer p.mu.Unlock()
			for i, c := range job.Cases {
				if !reported[i] {
					p.Result(c, spec.Unchecked(c, cause))
				}
			}
			return nil
		})
	}
	_ = group.Wait()
}

// Close ends the workers that keep a plane up, and removes all temporary files.
func (p *Pool) Close() error {
	for _, end := range p.waiting {
		end()
	}
	if p.waiting = nil; p.dir == nil {
		return nil
	}
	return p.dir.Remove()
}

// work runs one worker, and returns the reason for any case that it left without a result.
func (p *Pool) work(ctx context.Context, job *Job, reported []bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	p.mu.Lock()
	if len(bySubject(job.Cases)) == 1 && !job.Config.Keep {
		var stop context.CancelCauseFunc
		ctx, stop = context.WithCancelCause(ctx)
		defer stop(nil)
		p.running[job] = stop
	}
	hopeless := !slices.ContainsFunc(job.Cases, func(c spec.Case) bool { return p.unusable[c.Subject] == nil })
	cause := p.unusable[job.Cases[0].Subject]
	p.mu.Unlock()
	if hopeless {
		return cause
	}
	w, err := startWorker(ctx, *job, p.dir.Path)
	if err != nil {
		return p.fail(fmt.Errorf("starting a worker: %w", err))
	}
	for decoder := json.NewDecoder(w.messages); ; {
		var m message
		if decoder.Decode(&m) != nil {
			obituary := w.end()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return p.fail(fmt.Errorf("a worker ended early: %s", obituary))
		}
		if m.Result != nil && m.Result.Outcome == report.Error && ctx.Err() != nil && !errors.Is(context.Cause(ctx), ErrInterrupted) {
			// The worker only knows that it was told to stop.
			m.Result = new(spec.Unchecked(job.Cases[m.Index], context.Cause(ctx)))
		}
		p.receive(job, m, reported, w)
		if m.Finished {
			if m.Kept == "" {
				w.end()
			}
			return errors.New("the worker was told to stop")
		}
	}
}

func (p *Pool) fail(err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Errors = append(p.Errors, err.Error())
	return err
}

func (p *Pool) receive(job *Job, m message, reported []bool, w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := job.Cases[m.Index]
	switch {
	case m.Kept != "":
		p.Kept, p.waiting = append(p.Kept, m.Kept), append(p.waiting, func() { w.end() })
	case m.Error != "":
		p.Errors = append(p.Errors, m.Error)
	case m.Finished:
	case m.Result == nil:
		p.Began(c)
	default:
		if reported[m.Index] = true; m.Unusable && p.unusable[c.Subject] == nil {
			p.unusable[c.Subject] = errors.New(strings.TrimPrefix(m.Result.Message, spec.NotRun))
			for other, stop := range p.running {
				if other != job && other.Cases[0].Subject == c.Subject {
					stop(p.unusable[c.Subject])
				}
			}
		}
		p.Result(c, *m.Result)
	}
}
