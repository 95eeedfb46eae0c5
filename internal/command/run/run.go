// Package run is telltale run: it checks subjects against the requirements of their suites, or of scenarios.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

// session is one telltale run.
type session struct {
	*engine.Engine
	options Options
	// scenarios has the path of each, by its name.
	scenarios map[string]string
	results   map[*stage.Case]report.Result
}

// Run is telltale run. It returns the exit status, and an error if the run could not even begin.
func Run(ctx context.Context, suites []conformance.Suite, o Options, stdout io.Writer) (int, error) {
	shard, err := engine.ParseShard(o.Shard)
	if err := errors.Join(err, o.check()); err != nil {
		return report.ExitUsage, err
	}
	selection, err := o.Select(suites)
	if err != nil {
		return report.ExitUsage, err
	}
	cases := engine.Shard(selection.Cases, shard, func(c *stage.Case) string { return c.Subject.Name + " " + c.ID() })
	if len(cases) == 0 {
		return report.ExitUsage, fmt.Errorf("nothing is selected: %d requirement(s) leave none for shard %s", len(selection.Cases), o.Shard)
	}
	s := &session{options: o, scenarios: selection.files, results: map[*stage.Case]report.Result{}}
	s.Engine, err = engine.Start(o.Common, report.RunCommand, o.Plane, stdout)
	if err != nil {
		return engine.Status(err), err
	}
	defer s.Folder.Release()
	s.Report.Shard, s.Report.NotRun, s.Report.FailOnPartial, s.Config.Keep = shard, selection.NotRun, o.FailOnPartial, o.Keep
	for _, note := range selection.Notes {
		s.Console.Progress(note)
	}
	s.Console.Expect(len(cases))
	if err := s.execute(ctx, slices.Clone(cases)); err != nil {
		s.abandon(cases, err)
	}
	s.Close(ctx)
	s.conclude(cases)
	return s.Finish(ctx, s.Report.HasResults())
}

// execute provisions the binaries and the plane, and has the workers check the cases. If it returns an error, no case has been checked.
func (s *session) execute(ctx context.Context, cases []*stage.Case) error {
	if seed := s.options.Shuffle; seed != 0 {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	}
	switch s.options.Plane {
	case plane.KindNode:
		return s.executeOnKind(ctx, cases)
	case plane.Existing:
		s.Config.Cluster, s.Procs = s.options.cluster(), 1 // one cluster, so one subject at a time
	}
	if err := s.Provision(ctx, cases); err != nil {
		return err
	}
	s.check(ctx, engine.BySubject(cases))
	return nil
}

// abandon records a result for each case that a failed set-up has kept from running.
func (s *session) abandon(cases []*stage.Case, err error) {
	for i, c := range cases {
		result := stage.Unchecked(c, err)
		result.Plane = s.Report.Plane
		if i == 0 {
			result.Stop(err)
		}
		s.record(c, result)
	}
}

func (s *session) record(c *stage.Case, result report.Result) {
	if result.Outcome.NeedsExplaining() {
		result.Rerun = s.options.rerun(c, s.scenarios[c.Suite])
	}
	if scenario := s.scenarios[c.Suite]; result.Outcome == report.Failed && scenario != "" {
		result.Accept = &report.Acceptance{File: scenario, Key: "expectedFailure"}
	} else if result.Outcome == report.Failed && !result.Crashed {
		result.Accept = &report.Acceptance{File: c.Subject.Source, Key: "expectedFailures", IDs: []string{c.ID()}}
	}
	s.results[c] = result
	s.Console.Result(result)
}

func (s *session) conclude(cases []*stage.Case) {
	r := s.Report
	for _, c := range cases {
		r.Results = append(r.Results, s.results[c])
		// An apiserver subject may have another version than the plane. The report then states the plane's version.
		if r.Kubernetes == "" || !c.Plane.APIServer {
			r.Kubernetes = cmp.Or(s.results[c].Kubernetes, r.Kubernetes)
		}
	}
	if r.Kubernetes == "" && s.options.Plane == plane.Envtest && s.Source.AssetsDir() == "" {
		r.Kubernetes = s.Source.Release() // no plane has started, so none has reported its version
	}
}

// check has the engine check jobs, and records each result.
func (s *session) check(ctx context.Context, jobs []engine.Job) {
	for c, result := range s.Check(ctx, jobs) {
		s.record(c, result)
	}
}
