package trial

import (
	"slices"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/trial/env"
)

// saveSource runs the trial up to the job's Breakpoint, and saves the stack behind that request in place of a record.
func (j Job) saveSource(s *stage.Session) error {
	e, err := j.setUp(s)
	if err != nil {
		return err
	}
	result, err := e.SetBreakpoint(*j.Breakpoint)
	if err != nil {
		return err
	}
	_, err = (&runner{Env: e, trial: j.Trial}).run(s.Ctx)
	source := result()
	if source == nil && err != nil { // with a stack, the error only says that the subject has ended
		return err
	} else if source == nil {
		source = &record.Source{Missing: "the subject did not make the call again in a replay"}
	}
	return record.Save(j.Out, j.Record, source)
}

// inGo reports whether one of the subject's running programs is written in Go.
func inGo(s *stage.Session) bool {
	return slices.ContainsFunc(s.Subject.Programs, func(p *subject.Program) bool { return env.GoProcess(p) != 0 })
}
