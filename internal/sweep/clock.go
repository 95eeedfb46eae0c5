package sweep

import (
	"context"
	"slices"

	"github.com/telltale/telltale/internal/process/timeshift"
	"github.com/telltale/telltale/internal/record"
)

// This file decides whether a sweep skips idle time.

// allowSkipping has the trials skip idle time, unless the user or the machine rules that out.
func (s *sweep) allowSkipping(ctx context.Context) {
	if s.options.RealTime {
		return
	}
	why := timeshift.Check(ctx)
	s.Terms.SkipsTime, s.judge.SkipsTime = why == nil, why == nil
	if why != nil && ctx.Err() == nil {
		s.noteRealTime(why.Error())
	}
}

// adaptTo follows a run with no fault, which shows whether the subject's own clock can be moved, and what a trial takes.
func (s *sweep) adaptTo(r *record.Record) {
	if r.WhyRealTime != "" {
		s.noteRealTime(r.WhyRealTime)
	}
	s.fitProcs(r)
}

func (s *sweep) noteRealTime(why string) {
	if text := "the sweep runs in real time, since " + why; !slices.Contains(s.Notes, text) {
		s.note(text)
	}
}
