// Package engine is the parent of every command that checks something: it selects cases, gets the binaries, deals the
// cases out to workers, shows progress, keeps to a budget, takes signals and writes the reports. Ginkgo allows one run in
// a process and takes over its signals, so the specs run in the workers.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/spec"
	"github.com/telltale/telltale/internal/timing"
)

// Engine is one command's run.
type Engine struct {
	Common
	// Config is the workers'.
	Config  spec.Config
	Console *report.Console
	// Report has all but the results, which are the command's to add.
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

// Status is the exit status for an error of Start or Open.
func Status(err error) int {
	if errors.Is(err, report.ErrInUse) {
		return report.ExitUsage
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
		Config: spec.Config{Version: o.Source.Version, Timing: timing.Factor(o.Factor)},
		Report: &report.Report{Telltale: Version(), Command: command, Plane: string(kind), Started: time.Now()},
	}
	if folder.Path != o.Out {
		e.Console.Progress(fmt.Sprintf("%s has the results of another command, so those of this %s go into %s", o.Out, command, folder.Path))
	}
	e.Source.Progress = e.Console.Progress
	e.pool.Began, e.pool.Error = func(c spec.Case) { e.Console.Running(c.ID()) }, e.Error
	return e, nil
}

// Provision gets the programs that the cases need.
func (e *Engine) Provision(ctx context.Context, cases []spec.Case) error {
	return Provision(ctx, cases, plane.Kind(e.Report.Plane), e.Source, &e.Config)
}

// Check checks groups of cases in up to Procs seats. Requirements are dealt out beforehand, and a long group may be
// split. Groups of trials go in order to whichever seat is free, and its plane stays up for the next Check. It calls each, one
// at a time, with the result of every case but those that a budget cut off.
func (e *Engine) Check(ctx context.Context, groups [][]spec.Case, each func(spec.Case, report.Result)) {
	e.pool.Result = func(c spec.Case, result report.Result) {
		if result.Outcome == report.Error && !result.Starved && RanOut(ctx) {
			e.Console.Ended(c.ID())
			return
		}
		result.Plane = e.Report.Plane
		each(c, result)
	}
	if len(groups) > 0 && isTrial(groups[0][0]) {
		jobs, workers := queue(groups, e.Config, e.Procs)
		e.pool.Run(ctx, jobs, workers)
	} else {
		e.pool.Run(ctx, divide(groups, e.Config, e.Procs), e.Procs)
	}
}

// Rush has Check take more groups of trials, before those that have not begun. Only its each may call it.
func (e *Engine) Rush(groups [][]spec.Case) {
	if len(groups) > 0 {
		jobs, _ := queue(groups, e.Config, e.Procs)
		e.pool.rush(jobs)
	}
}

// Warm starts the planes for many more trials like this one, which has just ended well. Only the each of Check may call it.
func (e *Engine) Warm(trial spec.Case) {
	if !bindsPorts(trial.Subject) {
		e.pool.warm(job{Config: e.Config, Cases: []spec.Case{trial}}, e.Procs)
	}
}

// Ease has fewer trials run at once, since the one with this result was starved, and returns how many. Only the each of Check may call it.
func (e *Engine) Ease(starved report.Result) int {
	e.pool.throttle.ease(e.pool.busy, starved.Started)
	return max(e.pool.throttle.allowed, 1)
}

// Error reports a failure that belongs to no one case.
func (e *Engine) Error(text string) {
	if !slices.Contains(e.Report.Errors, text) { // as from each seat of a worker that has died
		e.Report.Errors = append(e.Report.Errors, text)
	}
}

// Defer has end called by Close.
func (e *Engine) Defer(end func() error) { e.closers = append(e.closers, end) }

// Keep has Finish leave a cluster up until the run is interrupted.
func (e *Engine) Keep(kubeconfig string) { e.pool.Kept = append(e.pool.Kept, kubeconfig) }

// Close ends all that has been started, unless a plane is to be kept, and stops the report's clock.
func (e *Engine) Close(ctx context.Context) {
	if len(e.pool.Kept) == 0 {
		if err := e.close(); err != nil {
			e.Error(err.Error())
		}
	}
	e.Report.Interrupted, e.Report.Seconds = ctx.Err() != nil, time.Since(e.Report.Started).Round(time.Millisecond).Seconds()
}

func (e *Engine) close() (err error) {
	for _, end := range append([]func() error{e.pool.Close}, e.closers...) {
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
	for _, kubeconfig := range e.pool.Kept {
		_, _ = fmt.Fprintf(e.stdout, "A failed plane is kept until Ctrl-C:\n  export KUBECONFIG=%s\n", kubeconfig)
	}
	if len(e.pool.Kept) > 0 {
		<-ctx.Done()
		err = errors.Join(err, e.close())
	}
	return e.Report.ExitStatus, err
}
