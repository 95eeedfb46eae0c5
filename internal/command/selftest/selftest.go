// Package selftest proves that each requirement, and each of the sweep's rules, can fail, and that requirements pass
// subjects that are correct in other ways.
package selftest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

// Factor shortens the timeouts, which most defects run into. The sound references must pass under the same ones.
const Factor = 0.5

// Options are the flags of telltale selftest.
type Options struct {
	engine.Common
	Suites, Focus []string
	DefectsOnly   bool
}

// Run is telltale selftest. It returns the exit status, and an error if the selftest could not be carried out.
func Run(ctx context.Context, suites []conformance.Suite, o Options, stdout io.Writer) (int, error) {
	selection, err := conformance.Select(suites, engine.Choice{Suites: o.Suites, Focus: o.Focus, Level: stage.Strict}, plane.Envtest)
	if err := errors.Join(err, o.Check()); err != nil {
		return report.ExitUsage, err
	}
	e, err := engine.Start(o.Common, report.SelftestCommand, plane.Envtest, stdout)
	if err != nil {
		return engine.Status(err), err
	}
	defer e.Folder.Release()
	err = e.Provision(ctx, selection.Cases)
	if ctx.Err() != nil {
		return report.ExitInterrupted, err
	} else if err != nil {
		return report.ExitError, err
	}
	p, err := newPlan(suites, selection.Cases, o.DefectsOnly)
	if err != nil {
		return report.ExitError, err
	}

	t := newTally(p)
	e.Console.Expect(len(p.cases))
	for c, result := range e.Check(ctx, p.groups(o.Procs)) {
		var lines []string
		line := t.add(c, result)
		if line != "" && ctx.Err() == nil {
			lines = printable.Lines(line)
		}
		e.Console.Ended(c.ID(), lines...)
	}
	e.Close(ctx)
	for _, text := range e.Report.Errors {
		err = errors.Join(err, errors.New(text))
	}

	status := t.status()
	_, _ = fmt.Fprintln(stdout, t.summary(time.Since(e.Report.Started)))
	if t.errors < len(p.cases) || !e.Folder.HasEarlierResults() {
		data, _ := json.MarshalIndent(t.file, "", "  ")
		err = errors.Join(err, e.Folder.Commit(), os.WriteFile(filepath.Join(e.Folder.Path, report.SelftestFile), append(data, '\n'), 0o644))
	}
	if err != nil {
		status = report.ExitError
	}
	if ctx.Err() != nil {
		status = report.ExitInterrupted
	}
	return status, err
}
