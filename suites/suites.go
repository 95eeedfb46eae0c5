// Package suites runs a whole suite, a scenario or a sweep from your own tests, with Ginkgo or with the testing package. Its sub-packages hold
// the requirements, and are not for direct use.
package suites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/onsi/ginkgo/v2"

	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/command/run"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/timing"
)

// Options says what to check. They mean what the flags of telltale run and telltale sweep do. One of Subject, Scenario and
// Workload is required.
type Options struct {
	// Subject is a preset or the path of a subject file. It selects its suite, or replaces the subject of the Scenario.
	Subject string
	// Scenario is a file of requirements, and Workload one to sweep.
	Scenario, Workload string
	// Install is the manifest, chart, kustomize folder or bundle of their subject.
	Install []string
	// Binary is the subject's ${BINARY}. Without a manifest, it need not exist until the first requirement runs.
	Binary string
	// Strict checks the strict requirements as well as the core ones.
	Strict bool
	// Focus, if set, selects the requirements of either level whose ids match one of these globs, or such trials.
	Focus []string

	Assets        string
	Kubernetes    string
	Offline       bool
	TimeoutFactor float64
	// Out, if set, is a folder for each requirement's evidence, or for a sweep's reports and records.
	Out string
}

// Describe declares a Ginkgo container with a spec for each requirement, labelled core or strict, or with one for a sweep.
// Call it where you would call Ginkgo's own:
//
//	var _ = suites.Describe(suites.Options{Subject: "subject.yaml"})
func Describe(o Options) bool {
	return ginkgo.Describe("telltale", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		if o.Workload != "" {
			o.declareSweep()
			return
		}
		cases, err := o.cases(ginkgo.GinkgoWriter)
		if err != nil {
			ginkgo.It("reads its subject", func() { ginkgo.Fail(err.Error()) })
			return
		}
		var st *stage.Stage
		ginkgo.BeforeAll(func(ctx ginkgo.SpecContext) {
			st, err = o.newStage(ctx, cases)
			if err != nil {
				ginkgo.Fail(err.Error())
			}
			ginkgo.DeferCleanup(st.Close)
		})
		conformance.Declare(cases, func(ctx ginkgo.SpecContext, i int) report.Result { return st.Check(ctx, cases[i]) })
	})
}

// Run runs a subtest for each requirement, or for each result of a sweep.
func Run(t *testing.T, o Options) {
	t.Helper()
	if o.Workload != "" {
		o.runSweep(t)
		return
	}
	cases, err := o.cases(t.Output())
	if err != nil {
		t.Fatal(err)
	}
	st, err := o.newStage(t.Context(), cases)
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := st.Close(); err != nil {
			t.Error(err)
		}
	}()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { conclude(t, st.Check(t.Context(), c)) })
	}
}

func conclude(t *testing.T, result report.Result) {
	t.Helper()
	switch {
	case result.Outcome.Bad():
		t.Error(explain(result))
	case result.Outcome == report.ExpectedFailure:
		t.Logf("failed as expected: %s", result.Expected)
	case result.Outcome == report.Skipped:
		t.Skip(result.Message)
	}
}

func explain(result report.Result) string {
	return fmt.Sprintf("%s (%s): %s\n%s", result.ID, result.Level, result.Sentence, conformance.Explain(result))
}

func (o Options) level() stage.Level {
	if o.Strict {
		return stage.Strict
	}
	return stage.Core
}

func (o Options) source() binaries.Source {
	return binaries.Source{Assets: o.Assets, Version: o.Kubernetes, Offline: o.Offline}
}

func (o Options) cases(notes io.Writer) ([]*stage.Case, error) {
	if o.Subject+o.Scenario == "" {
		return nil, errors.New("telltale: Options.Subject must name a preset or a subject file, unless Scenario or Workload is set")
	}
	options := run.Options{Plane: plane.Envtest, Install: o.Install}
	options.Binary, options.Focus, options.Level, options.Factor = o.Binary, o.Focus, o.level(), cmp.Or(o.TimeoutFactor, 1)
	if o.Subject != "" {
		options.Subjects = []string{o.Subject}
	}
	if o.Scenario != "" {
		options.Scenarios = []string{o.Scenario}
	}
	selection, err := options.Select(catalog.Suites())
	if err != nil {
		return nil, fmt.Errorf("telltale: %w", err)
	}
	for _, note := range selection.Notes {
		_, _ = fmt.Fprintln(notes, "telltale:", note)
	}
	if first := selection.Cases[0]; first.Subject.NeedsBinary() && o.Binary+first.Subject.Image == "" && !first.Plane.APIServer {
		return nil, fmt.Errorf("telltale: %s %s", first.Subject.Source, needsCommand)
	}
	return selection.Cases, nil
}

// needsCommand is so of the reference controllers: they are part of the telltale command, which a test binary is not.
const needsCommand = "needs the path of the telltale command as Options.Binary"

func (o Options) newStage(ctx context.Context, cases []*stage.Case) (*stage.Stage, error) {
	source := o.source()
	source.ShowOn(nil, os.Stderr)
	config := stage.Config{Version: o.Kubernetes, Timing: timing.Factor(o.TimeoutFactor), Out: o.Out}
	if err := engine.Provision(ctx, cases, plane.Envtest, source, &config); err != nil {
		return nil, fmt.Errorf("telltale: %w", err)
	}
	return stage.NewStage(config), nil
}
