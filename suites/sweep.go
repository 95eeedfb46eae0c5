package suites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"syscall"
	"testing"

	"github.com/onsi/ginkgo/v2"

	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/sweep"
)

// A sweep starts its own program as its workers, and as a reference. A test binary must not run its tests then.
func init() {
	if !testing.Testing() || len(os.Args) < 2 {
		return
	}
	var err error
	switch os.Args[1] {
	case engine.WorkerCommand:
		err = engine.Work(catalog.Build)
		if err == nil {
			syscall.Exit(report.ExitOK) // not os.Exit, which would run the hooks of coverage and of the race detector
		}
	case "reference":
		err = errors.New("a reference " + needsCommand)
	default:
		return
	}
	fmt.Fprintln(os.Stderr, "telltale:", err)
	syscall.Exit(report.ExitUsage)
}

// sweep returns the results, and as an error what has gone wrong besides. Without Options.Out, it writes into dir.
func (o Options) sweep(ctx context.Context, dir string, progress io.Writer) ([]report.Result, error) {
	if o.Subject+o.Scenario != "" {
		return nil, errors.New("telltale: Options.Workload names its own subject, and goes with neither Subject nor Scenario")
	}
	options := sweep.Options{Workload: o.Workload, Focus: o.Focus, Level: o.level(), ProcsIsDefault: true, Build: engine.Build{Binary: o.Binary, Install: o.Install}}
	options.Common = engine.Common{Source: o.source(), Procs: sweep.DefaultProcs(), Factor: cmp.Or(o.TimeoutFactor, 1), Out: cmp.Or(o.Out, dir), Unannotated: true}
	r, err := sweep.Report(ctx, conformance.Catalog(catalog.Suites()), options, progress)
	if err != nil {
		return nil, fmt.Errorf("telltale: %w", err)
	}
	if problems := r.Problems(); len(problems) > 0 {
		err = errors.New("telltale: " + strings.Join(problems, "\n"))
	}
	return r.Results, err
}

func (o Options) runSweep(t *testing.T) {
	t.Helper()
	results, err := o.sweep(t.Context(), t.ArtifactDir(), t.Output())
	if err != nil {
		t.Error(err)
	}
	for _, result := range results {
		t.Run(path.Base(result.ID), func(t *testing.T) { conclude(t, result) })
	}
}

// declareSweep declares one spec, since the trials are not known before it runs.
func (o Options) declareSweep() {
	ginkgo.It("sweeps "+o.Workload, ginkgo.Label(string(o.level())), func(ctx ginkgo.SpecContext) {
		results, err := o.sweep(ctx, ginkgo.GinkgoT().TempDir(), ginkgo.GinkgoWriter)
		for _, result := range results {
			if result.Outcome.Bad() {
				err = errors.Join(err, errors.New(explain(result)))
			}
		}
		if err != nil {
			ginkgo.Fail(err.Error())
		}
	})
}
