// Package engine is the parent of every command that checks something: it gets the binaries, deals the cases out to the slots of a
// worker process, shows progress, takes signals and writes the reports. The cases run in the worker, so the reports are written
// whatever becomes of it.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/timing"
)

// Engine is one command's run.
type Engine struct {
	Common
	// Config is sent to the worker's slots.
	Config  stage.Config
	Console *report.Console
	// Report has everything except the results, which the command adds.
	Report *report.Report
	// Folder is the output folder, which the command must release.
	Folder *report.Folder

	stdout io.Writer
	pool   pool
	// closers end what the command has started besides the workers.
	closers []func() error
}

// Start is Open and Begin.
func Start(o Common, command report.Command, kind plane.Kind, stdout io.Writer) (*Engine, error) {
	e, err := Open(o, command, kind, stdout)
	if err != nil {
		return nil, err
	}
	if err := e.Begin(); err != nil {
		e.Folder.Release()
		return nil, err
	}
	return e, nil
}

// Begin makes a place for the new results. Earlier ones stay until Finish.
func (e *Engine) Begin() error {
	err := e.Folder.Begin()
	e.Config.Out = e.Folder.Work
	return err
}

// Status is the exit status for an error that comes before any case has run.
func Status(err error) int {
	if errors.Is(err, report.ErrInUse) {
		return report.ExitUsage
	} else if errors.Is(err, context.Canceled) {
		return report.ExitInterrupted
	}
	return report.ExitError
}

// Open claims the output folder. The Engine must be closed, and then its Folder released.
func Open(o Common, command report.Command, kind plane.Kind, stdout io.Writer) (*Engine, error) {
	folder, err := report.Claim(o.Out, command)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		Folder: folder,
		Common: o, Console: report.NewConsole(stdout, 0), stdout: stdout,
		Config: stage.Config{Version: o.Source.Version, Timing: timing.Factor(o.Factor)},
		Report: &report.Report{Telltale: Version(), Command: command, Plane: string(kind), Started: time.Now()},
	}
	if folder.Path != o.Out {
		e.Console.Progress(fmt.Sprintf("%s has the results of another command, so those of this %s go into %s", o.Out, command, folder.Path))
	}
	e.Source.Progress = e.Console.Progress
	e.pool = pool{config: &e.Config, began: func(c *stage.Case) { e.Console.Running(c.ID()) }, fail: func(err error) { e.Error(err.Error()) }}
	return e, nil
}

// Provision gets the programs that the cases need.
func (e *Engine) Provision(ctx context.Context, cases []*stage.Case) error {
	return Provision(ctx, cases, plane.Kind(e.Report.Plane), e.Source, &e.Config)
}

// Check checks jobs, up to Procs at once, and yields exactly one result for each case. The loop over them must not be left early.
// Jobs for pooled planes go in order to whichever slot is free. Others are split and ordered so that the slots end together.
func (e *Engine) Check(ctx context.Context, jobs []Job) iter.Seq2[*stage.Case, report.Result] {
	if len(jobs) > 0 && jobs[0][0].Plane.Pooled {
		e.pool.queue, e.pool.limit = orderPooled(jobs, e.Procs)
	} else {
		e.pool.queue, e.pool.limit = divide(jobs, e.Procs, e.Config.Cluster != nil), e.Procs
	}
	return func(yield func(*stage.Case, report.Result) bool) {
		for c, result := range e.pool.run(ctx) {
			result.Plane = e.Report.Plane
			yield(c, result)
		}
	}
}

// EnqueueFirst adds jobs to those of the present Check, before all that have not begun.
func (e *Engine) EnqueueFirst(jobs []Job) { e.pool.queue = slices.Concat(jobs, e.pool.queue) }

// Warm starts the planes for many more cases like this one, which has just ended well.
func (e *Engine) Warm(c *stage.Case) {
	if !bindsPorts(c.Subject) {
		e.pool.warm(c, e.Procs)
	}
}

// Ease lowers the number of trials that run at once, because the trial with this result was starved. It returns the new number.
func (e *Engine) Ease(starved report.Result) int {
	e.pool.throttle.ease(e.pool.busy(), starved.Started)
	return max(e.pool.throttle.allowed, 1)
}

// Error reports a failure that belongs to no one case.
func (e *Engine) Error(text string) {
	if !slices.Contains(e.Report.Errors, text) { // as from each slot with the same trouble
		e.Report.Errors = append(e.Report.Errors, text)
	}
}

// Defer registers a function for Close to call.
func (e *Engine) Defer(end func() error) { e.closers = append(e.closers, end) }

// Keep makes Finish leave a cluster up until the run is interrupted.
func (e *Engine) Keep(kubeconfig string) { e.pool.kept = append(e.pool.kept, kubeconfig) }

// Close ends all that has been started, unless a plane is to be kept, and stops the report's clock.
func (e *Engine) Close(ctx context.Context) {
	if len(e.pool.kept) == 0 {
		if err := e.close(); err != nil {
			e.Error(err.Error())
		}
	}
	e.Report.Interrupted, e.Report.Seconds = ctx.Err() != nil, time.Since(e.Report.Started).Round(time.Millisecond).Seconds()
}

func (e *Engine) close() (err error) {
	for _, end := range append([]func() error{e.pool.close}, e.closers...) {
		if failure := end(); failure != nil {
			err = errors.Join(err, fmt.Errorf("cleaning up: %w", failure))
		}
	}
	return err
}

// Finish follows Close. It writes the reports, waits while a plane is kept, and returns the exit status. A command that has no new
// results leaves the earlier ones as they are, and reports only on the terminal.
func (e *Engine) Finish(ctx context.Context, newResults bool) (status int, err error) {
	if newResults || !e.Folder.HasEarlierResults() {
		if failure := e.Folder.Commit(); failure != nil {
			e.Error(failure.Error())
		}
		err = report.Write(e.Folder.Path, e.Report)
		e.Console.Summary(e.Report, e.Folder.Path)
	} else {
		e.Console.Summary(e.Report, "")
		e.Console.Progress("there are no new results, so the earlier ones in " + e.Folder.Path + " are unchanged")
	}
	if !e.Unannotated {
		err = errors.Join(err, report.GitHub(e.stdout, e.Report))
	}
	for _, kubeconfig := range e.pool.kept {
		_, _ = fmt.Fprintf(e.stdout, "A failed plane is kept until Ctrl-C:\n  export KUBECONFIG=%s\n", kubeconfig)
	}
	if len(e.pool.kept) > 0 {
		<-ctx.Done()
		err = errors.Join(err, e.close())
	}
	return e.Report.ExitStatus, err
}
