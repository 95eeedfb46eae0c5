package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/record/secret"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

// Job is cases that one slot checks in order, on one plane.
type Job []*stage.Case

// pool runs jobs in the worker's slots. It has no lock: all of it runs in the goroutine that reads its results.
type pool struct {
	config *stage.Config
	// began is called as a case begins, and fail with an error that belongs to no case.
	began func(*stage.Case)
	fail  func(error)
	// kept are the kubeconfigs of planes that stay up until close.
	kept []string

	dir    *scratch.Dir
	worker *workerProcess
	// slots are those that have not closed. numbered counts all that there have been.
	slots    []*slot
	numbered int

	queue    []Job
	limit    int
	throttle throttle
	// unusable says why a subject's remaining cases cannot be checked. The key nil stands for all subjects.
	unusable map[*subjectfile.File]error
	// ended are the results that have not been read yet.
	ended []endedCase
}

// slot is the parent's view of one of the worker's.
type slot struct {
	number int
	// job is nil while the slot is idle. reported counts its cases that have a result.
	job      Job
	reported int
	// stopCause is set once the slot has been told to stop, and deadline then kills a worker that does not.
	stopCause error
	deadline  *time.Timer
}

type endedCase struct {
	c      *stage.Case
	result report.Result
}

// run gives every case of the queue exactly one result, whatever happens. The loop over them may add to the queue, and must not be left early.
func (p *pool) run(ctx context.Context) iter.Seq2[*stage.Case, report.Result] {
	return func(yield func(*stage.Case, report.Result) bool) {
		p.unusable = map[*subjectfile.File]error{}
		for cancelled := ctx.Done(); ; {
			for ; len(p.ended) > 0; p.ended = p.ended[1:] {
				yield(p.ended[0].c, p.ended[0].result)
			}
			p.dispatch(ctx)
			if len(p.ended) > 0 {
				continue
			}
			if p.busy() == 0 {
				return
			}
			select {
			case m, alive := <-p.worker.messages:
				if alive {
					p.receive(m)
				} else {
					p.workerDied()
				}
			case <-cancelled:
				cancelled = nil
				p.abandon(nil, context.Cause(ctx))
			}
		}
	}
}

func (p *pool) busy() (n int) {
	for _, s := range p.slots {
		if s.job != nil {
			n++
		}
	}
	return n
}

// dispatch starts as many jobs as may run at once, and gives their results to those that cannot run at all.
func (p *pool) dispatch(ctx context.Context) {
	for len(p.queue) > 0 {
		job := p.queue[0]
		cause := cmp.Or(context.Cause(ctx), p.unusable[nil], p.unusable[job.subject()])
		if busy := p.busy(); cause == nil && busy > 0 && (busy >= max(p.limit, len(p.slots)) || !p.throttle.allows(busy)) {
			return
		}
		p.queue = p.queue[1:]
		if cause == nil {
			cause = p.start(job)
		}
		if cause != nil {
			p.leaveUnchecked(job, cause)
		}
	}
}

// subject returns the subject of all of the job's cases, or nil if it has several.
func (j Job) subject() *subjectfile.File {
	if len(BySubject(j)) > 1 {
		return nil
	}
	return j[0].Subject
}

// start gives a job to an idle slot, or else to a new one.
func (p *pool) start(job Job) error {
	err := p.startWorker()
	if err == nil {
		i := slices.IndexFunc(p.slots, func(s *slot) bool { return s.job == nil })
		if i < 0 {
			i = p.addSlot()
		}
		err = p.worker.send(order{Slot: p.slots[i].number, Config: *p.config}, job)
		if err == nil {
			p.slots[i].job, p.slots[i].reported = job, 0
			return nil
		}
	}
	p.fail(err)
	return err
}

func (p *pool) startWorker() (err error) {
	if p.dir == nil {
		p.dir, err = scratch.New()
		if err != nil {
			return err
		}
	}
	if p.worker == nil {
		p.worker, err = startWorker(p.dir.Path, p.config.Timing.Setup())
		if err != nil {
			return fmt.Errorf("starting a worker: %w", err)
		}
	}
	return nil
}

// addSlot returns the index of a new slot.
func (p *pool) addSlot() int {
	p.slots = append(p.slots, &slot{number: p.numbered})
	p.numbered++
	return len(p.slots) - 1
}

// warm adds slots, up to a number, and has each start the plane for cases like this one.
func (p *pool) warm(c *stage.Case, slots int) {
	for p.worker != nil && len(p.slots) < slots && p.throttle.allows(len(p.slots)) {
		i := p.addSlot()
		_ = p.worker.send(order{Slot: p.slots[i].number, Warm: true, Config: *p.config}, Job{c}) // a case that has run can be sent
	}
}

func (p *pool) receive(m message) {
	s := p.slots[slices.IndexFunc(p.slots, func(s *slot) bool { return s.number == m.Slot })]
	switch m.News {
	case caseBegan:
		p.began(s.job[m.Index])
	case caseEnded:
		p.caseEnded(s, m)
	case slotIdle:
		if s.stopCause == nil {
			s.job = nil
			p.throttle.ended()
		}
	case slotClosed:
		if m.Kept != "" {
			p.kept = append(p.kept, m.Kept)
		}
		cause := errors.New(cmp.Or(m.Error, "the worker was told to stop"))
		if m.Error != "" {
			p.fail(cause)
		}
		p.removeSlot(s, cause)
	}
}

func (p *pool) caseEnded(s *slot, m message) {
	c, result := s.job[m.Index], *m.Result
	// The worker only knows that it was told to stop, and not why.
	if result.Outcome == report.Error && !result.Starved && s.stopCause != nil && !errors.Is(s.stopCause, errInterrupted) {
		result = stage.Unchecked(c, s.stopCause)
	}
	s.reported, p.ended = m.Index+1, append(p.ended, endedCase{c, result})
	switch {
	case p.config.Keep || s.stopCause != nil: // stopping a slot would also end a plane that is to be kept
	case m.Unusable == stage.AllSubjects:
		p.abandon(nil, errors.New(result.Message))
	case m.Unusable == stage.ThisSubject:
		p.abandon(c.Subject, errors.New(result.Message))
	}
}

// abandon stops the jobs of a subject or, with nil, all jobs, and keeps later ones from starting.
func (p *pool) abandon(subject *subjectfile.File, cause error) {
	p.unusable[subject] = cause
	for _, s := range p.slots {
		if s.job != nil && s.stopCause == nil && (subject == nil || s.job.subject() == subject) {
			s.stopCause, s.deadline = cause, p.worker.killAfter(p.config.Timing.Setup())
			_ = p.worker.send(order{Slot: s.number, Stop: true}, nil) // only a case can fail to be sent
		}
	}
}

// removeSlot forgets a slot that has closed. cause is why its remaining cases have not been checked, unless it was told to stop.
func (p *pool) removeSlot(s *slot, cause error) {
	if s.deadline != nil {
		s.deadline.Stop()
	}
	p.slots = slices.DeleteFunc(p.slots, func(other *slot) bool { return other == s })
	if s.job != nil {
		p.leaveUnchecked(s.job[s.reported:], cmp.Or(s.stopCause, cause))
	}
}

func (p *pool) leaveUnchecked(cases Job, cause error) {
	for _, c := range cases {
		p.ended = append(p.ended, endedCase{c, stage.Unchecked(c, cause)})
	}
}

// workerDied ends the jobs that were running. A new worker takes the others.
func (p *pool) workerDied() {
	cause := errors.New(new(secret.Redactor).String("a worker ended early: " + p.worker.exit)) // it may quote a panic
	if slices.ContainsFunc(p.slots, func(s *slot) bool { return s.job != nil && s.stopCause == nil }) {
		p.fail(cause)
	}
	for len(p.slots) > 0 {
		p.removeSlot(p.slots[0], cause)
	}
	p.worker = nil
}

// close ends the worker with its planes, and removes all temporary files.
func (p *pool) close() (err error) {
	if w := p.worker; w != nil {
		defer w.killAfter(p.config.Timing.Setup()).Stop()
		_ = w.stdin.Close()
		for m := range w.messages {
			if m.Error != "" {
				err = errors.Join(err, errors.New(m.Error))
			}
		}
		p.worker, p.slots = nil, nil
	}
	if p.dir != nil {
		err = errors.Join(err, p.dir.Remove())
	}
	return err
}
