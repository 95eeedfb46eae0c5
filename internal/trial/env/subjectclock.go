package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/process/idle"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/process/timeshift"
	"github.com/telltale/telltale/internal/stage"
)

// subjectClock keeps the processes of the subject, and those of its services, on the plane's clock. It is safe for concurrent use.
type subjectClock struct {
	session *stage.Session

	mu        sync.Mutex
	processes map[int]shiftedProcess
	// adopted has the starts of the subject all of whose processes have been on the clock.
	adopted map[*supervise.Process]bool
	// called says that a program of the subject has called the apiserver.
	called bool
	// obstacle is why a process was last found not to be.
	obstacle error
	// services have joined the clock. If one could not, serviceErr says why, and no time is skipped: the subject would find its tokens
	// and certificates expired, and give up on what takes it a moment.
	services   []*supervise.Process
	serviceErr error
}

// shiftedProcess is a process on the plane's clock, which was this far ahead when the process joined it.
type shiftedProcess struct {
	*timeshift.Process
	joined time.Duration
}

func newSubjectClock(s *stage.Session) *subjectClock {
	c := &subjectClock{session: s, processes: map[int]shiftedProcess{}, adopted: map[*supervise.Process]bool{}}
	s.Defer(func(context.Context) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, p := range c.processes {
			p.Close()
		}
		return nil
	})
	return c
}

// adoptAtFirstCall has each new process of a program put on the clock before the apiserver answers it.
func (c *subjectClock) adoptAtFirstCall(p apiProxy) error {
	var tried *supervise.Process
	_, err := p.Inject(apiproxy.Fault{Effect: apiproxy.DropReply(), Only: func(apiproxy.Call) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		if process := p.program.Process(); process != nil && process != tried {
			tried, c.called = process, true
			c.adopt(process)
		}
		return false
	}})
	return err
}

// adoptService puts a service on the clock. A nil subjectClock leaves it in real time.
func (c *subjectClock) adoptService(name string, process *supervise.Process) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.services = append(c.services, process)
	if c.adopt(process) == nil {
		c.serviceErr = cmp.Or(c.serviceErr, fmt.Errorf("the clock of the service %s cannot be moved: %w", name, c.obstacle))
	}
}

// adopt puts a start of the subject on the clock, with all that it has started, and returns their ids. It returns none if one cannot be.
func (c *subjectClock) adopt(process *supervise.Process) (pids []int) {
	ahead := c.session.Plane.Clock.Ahead()
	pids = idle.Tree(process.PID())
	complete := true
	for _, pid := range pids {
		if old, known := c.processes[pid]; known && old.Attached() || timeshift.WaitsForChild(pid) {
			continue
		} else if known {
			old.Close()
			delete(c.processes, pid)
		}
		attached, err := timeshift.Attach(pid)
		if err == nil {
			c.processes[pid], err = shiftedProcess{attached, ahead}, attached.Set(timeshift.Offsets{Wall: ahead})
		}
		if err != nil {
			c.obstacle, complete = err, false
		}
	}
	if !complete {
		return nil
	}
	c.adopted[process] = true
	return pids
}

// running returns the processes of the subject and its services, and the supervisors that relay its connections. ok is false if one of the former is
// not on the clock.
func (c *subjectClock) running() (pids, supervisors []int, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := slices.Clone(c.services)
	for _, program := range c.session.Subject.Programs {
		all = append(all, program.Process())
	}
	for _, process := range all {
		if process == nil || process.Ended() {
			continue
		}
		tree := c.adopt(process)
		if tree == nil {
			return nil, nil, false
		}
		pids, supervisors = append(pids, tree...), append(supervisors, idle.Parent(tree[0]))
	}
	return pids, supervisors, true
}

// whyRealTime says why time cannot skip for this subject, or returns nil if each of its programs has been on the clock. One that
// never calls the apiserver, as a webhook need not, joins the clock here once another has called.
func (c *subjectClock) whyRealTime() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, program := range c.session.Subject.Programs {
		if slices.ContainsFunc(program.Processes(), func(p *supervise.Process) bool { return c.adopted[p] }) {
			continue
		}
		if p := program.Process(); !c.called || p == nil || p.PID() == 0 || c.adopt(p) == nil {
			return fmt.Errorf("the subject's clock cannot be moved: %w", cmp.Or(c.obstacle, errors.New("it has made no call")))
		}
	}
	return c.serviceErr
}

// among returns the processes on the clock that have one of the ids.
func (c *subjectClock) among(pids []int) (found []shiftedProcess) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, pid := range pids {
		if p, known := c.processes[pid]; known {
			found = append(found, p)
		}
	}
	return found
}
