package record

import (
	"fmt"
	"net/http"
	"slices"
	"sort"
)

// Frame is one call in a stack of the subject.
type Frame struct {
	// File is relative to the root of the subject's repository if that could be found, and otherwise as the subject prints it.
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function,omitempty"`
}

// Position is the file and the line, as editors and terminals link them.
func (f Frame) Position() string { return fmt.Sprint(f.File, ":", f.Line) }

// Source is a stack of the subject's own code, innermost first. If there is none, Missing says why.
type Source struct {
	Frames  []Frame `json:",omitempty"`
	Missing string  `json:",omitempty"`
}

// Breakpoint names a request so that another run of its trial can stop at it. It is the Nth, from the start of the Phase, with this Call
// and, unless that is empty, this Target.
type Breakpoint struct {
	Phase  Phase
	Call   Call
	Target string `json:",omitempty"`
	Nth    int
	// Program is the one that makes it, if the subject has several and that is known.
	Program string `json:",omitempty"`
}

// Covers reports whether a request is among those that the breakpoint counts.
func (b Breakpoint) Covers(request Request) bool {
	return request.Call == b.Call && request.Program == b.Program && (b.Target == "" || b.Target == request.Target)
}

// BreakpointAt returns the one for a request of the record. other is another run, which shows whether the request's Target repeats.
func (r *Record) BreakpointAt(request Request, other *Record) Breakpoint {
	b := Breakpoint{Phase: Create, Call: request.Call, Program: request.Program, Nth: 1}
	for _, s := range r.Steps {
		if s.Began <= request.At {
			b.Phase = s.Phase
		}
	}
	if slices.ContainsFunc(other.Requests, func(o Request) bool { return o.Target == request.Target }) {
		b.Target = request.Target
	}
	began, _ := r.Span(b.Phase)
	for _, earlier := range r.Requests {
		lostRace := earlier.Status == http.StatusConflict && !earlier.Injected // which may not happen again
		if earlier.At >= began && earlier.At < request.At && b.Covers(earlier) && !lostRace {
			b.Nth++
		}
	}
	return b
}

// StepsBegunBy counts the steps that had begun by a moment.
func (r *Record) StepsBegunBy(at Time) int {
	return sort.Search(len(r.Steps), func(i int) bool { return r.Steps[i].Began > at })
}
