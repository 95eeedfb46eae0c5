package env

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/process/idle"
	"github.com/telltale/telltale/internal/process/timeshift"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stack"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/timing"
)

// This file gets the stack behind one call of a subject in Go. The call's reply is held back, and SIGQUIT has the subject print its
// goroutines and exit. A run that does this cannot be judged.

// breakpoint is a record.Breakpoint that has been set.
type breakpoint struct {
	record.Breakpoint
	// counting is set once its phase has begun.
	counting atomic.Bool
	seen     atomic.Int64

	// mu is held while the stack is taken. source is nil until then.
	mu     sync.Mutex
	source *record.Source
}

// SetBreakpoint has the trial end at a request. The function that it returns gives the stack behind that, or nil if it was not made.
func (e *Env) SetBreakpoint(at record.Breakpoint) (source func() *record.Source, err error) {
	b := &breakpoint{Breakpoint: at}
	e.breakpoint = b
	if at.Call.OverTCP() {
		b.source = &record.Source{Missing: "only the stack of a call over HTTP can be told from the subject's others"}
		return b.result, nil
	}
	hits := func(request record.Request) bool {
		request.Target = e.Secrets.Identifier(request.Target)
		return b.counting.Load() && b.Covers(request) && b.seen.Add(1) == int64(b.Nth)
	}
	hold := func(programs ...*subject.Program) func() {
		return func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.source = new(e.dumpCaller(programs))
		}
	}
	if i := slices.IndexFunc(e.Servers.outside, func(server outsideServer) bool { return server.serves(at.Call.Service) }); i >= 0 && at.Call.Outside() {
		_, err = e.Servers.outside[i].inject(at.Call, CallEffect{Meanwhile: hold(e.Subject.Programs...)}, hits)
		return b.result, err
	}
	for _, p := range e.Servers.proxies {
		_, err := p.Inject(apiproxy.Fault{Effect: apiproxy.Interrupt(hold(p.program)), Only: func(c apiproxy.Call) bool {
			request := apiRequest(c)
			request.Program = p.program.Name()
			return hits(request)
		}})
		if err != nil {
			return nil, err
		}
	}
	return b.result, nil
}

// result waits if the stack is being taken.
func (b *breakpoint) result() *record.Source {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.source
}

// enter is told the phase of each step that begins.
func (b *breakpoint) enter(phase record.Phase) { b.counting.Store(phase == b.Phase) }

// reachedBreakpoint reports whether the trial has a breakpoint, and has reached it or left its phase.
func (e *Env) reachedBreakpoint() bool {
	b := e.breakpoint
	return b != nil && (b.result() != nil || b.counting.Load() && e.Phase != b.Phase)
}

// dumpCaller ends the programs, and returns the stack that was waiting for the reply which is held back.
func (e *Env) dumpCaller(programs []*subject.Program) record.Source {
	var output strings.Builder
	for _, program := range programs {
		pid := GoProcess(program)
		if pid == 0 {
			continue
		}
		e.awaitOtherCalls(pid)
		running := program.Process()
		before := len(running.Output.String())
		_ = syscall.Kill(pid, syscall.SIGQUIT) // if it has just ended, there is no stack to find
		select {
		case <-running.Done():
		case <-time.After(e.Timing.Prompt()):
		}
		all := running.Output.String()
		output.WriteString(all[min(before, len(all)):])
	}
	switch callers := stack.Callers(output.String()); {
	case len(callers) == 0:
		return record.Source{Missing: "the subject printed no stack of the call on SIGQUIT; it may handle that signal, or have GOTRACEBACK=none"}
	case len(callers) > 1:
		return record.Source{Missing: "the subject was making several calls at once, and their stacks cannot be told apart"}
	case len(callers[0]) == 0:
		return record.Source{Missing: "a library makes the call in a goroutine of its own, as an informer or an Event recorder does"}
	default:
		return record.Source{Frames: callers[0]}
	}
}

// awaitOtherCalls gives a process the time to get the replies to its other calls, whose stacks look like that of the one which is held.
func (e *Env) awaitOtherCalls(pid int) {
	last := -1
	_, _ = timing.Wait(e.Ctx, 20*time.Millisecond, e.Timing.Grace(), func() bool {
		calls, before := e.Servers.apiCalls(), last
		last = len(calls)
		unanswered := slices.ContainsFunc(calls, func(c apiproxy.Call) bool { return c.Status == 0 && time.Since(c.Time) < e.Timing.Grace() })
		return last == before && !unanswered && idle.Asleep(pid)
	})
}

// GoProcess returns the id of a program's running process that is written in Go, or zero. The program may be a script that starts it.
func GoProcess(program *subject.Program) int {
	running := program.Process()
	if running == nil || running.Ended() || running.PID() == 0 {
		return 0
	}
	for _, pid := range slices.Backward(idle.Tree(running.PID())) {
		if timeshift.IsGo(pid) {
			return pid
		}
	}
	return 0
}
