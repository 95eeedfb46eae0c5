package sweep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial"
)

// This file finds the subject's own code behind each member of a finding. For a call, that takes one more run of the trial, which is
// not judged.

// sourcesName is the name under which the ledger's sources are saved among the records.
const sourcesName = "sources"

// sourceKey is the same for a violation in all runs of a trial.
func sourceKey(run *rule.Run, v rule.Violation) string {
	return run.Trial + " " + v.ID() + " " + v.Detail
}

// loadSources reads those that have been saved, if any have.
func (l *ledger) loadSources() error {
	saved, err := record.Load[map[string]record.Source](l.dir, sourcesName)
	if err == nil {
		maps.Copy(l.sources, *saved)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// attachSources gives the violations their saved sources.
func (l *ledger) attachSources() {
	for _, run := range l.runs() {
		for i, v := range run.Violations {
			if source, known := l.sources[sourceKey(run, v)]; known {
				run.Violations[i].Source = source
			}
		}
	}
}

// unlocated returns the first occurrences of a finding's members whose sources have not been looked for yet.
func (l *ledger) unlocated(f *rule.Finding) []rule.Occurrence {
	return slices.DeleteFunc(slices.Clone(f.Occurrences), func(o rule.Occurrence) bool {
		_, known := l.sources[sourceKey(o.Run, o.Violation)]
		return known || !o.First
	})
}

// recordOf reads the record of an occurrence, as the rule saw it.
func (l *ledger) recordOf(o rule.Occurrence) (*record.Record, error) {
	r, err := loadRecord(l.dir, (&entry{Run: *o.Run}).name(), l.Terms)
	if err != nil {
		return nil, err
	}
	return r.PerFault()[o.FaultView], nil
}

// locate saves the sources that need no run, and returns the jobs that find the others.
func (s *sweep) locate() (jobs []engine.Job) {
	for _, f := range s.findingsSoFar() {
		for _, o := range s.unlocated(f) {
			key := sourceKey(o.Run, o.Violation)
			if slices.Contains(slices.Collect(maps.Values(s.locating)), key) {
				continue
			}
			if len(o.Source.Frames) > 0 {
				s.saveSource(key, o.Source)
				continue
			}
			breakpoint, err := s.breakpointFor(o)
			if err != nil {
				s.saveSource(key, record.Source{Missing: err.Error()})
				continue
			}
			job := s.jobFor(o.Run.Trial)
			job.Breakpoint, job.Record = &breakpoint, sourceRecord(key)
			c := job.Case(s.subject)
			s.locating[c], jobs = key, append(jobs, engine.Job{c})
		}
	}
	return jobs
}

// sourceRecord is the name of the file in which a worker hands a source over.
func sourceRecord(key string) string { return fmt.Sprintf("source-%.8x", sha256.Sum256([]byte(key))) }

// breakpointFor returns the request that a violation is about. The error says why no stack can be had of it.
func (s *sweep) breakpointFor(o rule.Occurrence) (record.Breakpoint, error) {
	r, err := s.recordOf(o)
	if err != nil {
		return record.Breakpoint{}, err
	}
	request, other := o.Request, s.clean[trial.SecondClean]
	onlyHeldUp := r.CutShort(record.Update) || r.CutShort(record.Delete) // the fault has made the time for what went wrong, and is not its cause
	if hits := r.Hits(); request == nil && len(hits) > 0 && !r.Fault.EndsWatches && !onlyHeldUp {
		request = &hits[0]
	}
	if r.Name == other.Name {
		other = s.clean[trial.FirstClean]
	}
	switch {
	case request == nil:
		return record.Breakpoint{}, errors.New("the finding is not about one call of the subject")
	case !other.InGo:
		return record.Breakpoint{}, errors.New("the stack behind a call can be had only from a subject in Go, on Linux")
	}
	return r.BreakpointAt(*request, other), nil
}

// located takes the result of a job of locate. However that has ended, it decides nothing about the subject.
func (s *sweep) located(ctx context.Context, c *stage.Case, result report.Result) {
	key := s.locating[c]
	delete(s.locating, c)
	s.Console.Dismiss(c.ID())
	source, err := record.Load[record.Source](s.dir, sourceRecord(key))
	switch {
	case err == nil:
		s.saveSource(key, *source)
	case ctx.Err() == nil:
		s.saveSource(key, record.Source{Missing: "the replay that was to find it did not work: " + cmp.Or(result.Cause, err.Error())})
	}
	if err := record.Remove(s.dir, sourceRecord(key)); err != nil {
		s.Error(err.Error())
	}
}

func (s *sweep) saveSource(key string, source record.Source) {
	source.Frames = s.repository.Locate(source.Frames)
	s.sources[key] = source
	if err := record.Save(s.dir, sourcesName, &s.sources); err != nil {
		s.Error(err.Error())
	}
}
