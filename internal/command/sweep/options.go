package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/spec"
	"github.com/telltale/telltale/internal/timing"
)

// Options are the argument and the flags of telltale sweep.
type Options struct {
	engine.Common
	Workload, Binary, Shard string
	// Install replaces the manifest that the subject file names.
	Install []string
	Focus   []string
	// Level is core if it is empty.
	Level spec.Level
	// Budget, if not zero, is the time after which no more is tried.
	Budget        time.Duration
	FailOnPartial bool
	// Defect, if set, is the deliberate bug with which a reference is run.
	Defect string
}

// DefaultProcs is the number of workers unless the user sets it. Trials wait even more than requirements do.
func DefaultProcs() int { return min(4*runtime.GOMAXPROCS(0), 12) }

// load reads the workload and its subject. Every error is the user's to correct.
func (o Options) load(suites []spec.Suite) (*workload.File, *subjectfile.File, error) {
	err := errors.Join(o.Check(), cmp.Or(o.Level, spec.Core).Check())
	if o.Budget < 0 {
		err = errors.Join(err, fmt.Errorf("--budget cannot be negative, as %s is", o.Budget))
	}
	if err != nil {
		return nil, nil, err
	}
	w, err := workload.Load(o.Workload, judge.Rules())
	if err != nil {
		return nil, nil, err
	}
	file, err := subjectfile.Load(w.Subject, spec.Catalog(suites))
	if err != nil {
		return nil, nil, fmt.Errorf("the subject of %s: %w", o.Workload, err)
	}
	if slices.ContainsFunc(suites, func(s spec.Suite) bool { return s.Name == file.Suite && s.APIServer }) {
		return nil, nil, fmt.Errorf("the subject of %s is an apiserver, and a sweep is for controllers", o.Workload)
	}
	if err := cmp.Or(file.CheckServices(w.Services.Variables()), o.bind(file)); err != nil {
		return nil, nil, err
	}
	if w.ControllerManager == nil && file.Manifest != nil {
		w.ControllerManager = new(file.Manifest.NeedsControllers())
	}
	if o.Defect != "" {
		file = file.With("defect", o.Defect)
	}
	file.ExpectedFailures = nil // they are about requirements
	return w, file, nil
}

// bind settles which programs the subject is.
func (o Options) bind(file *subjectfile.File) error {
	if len(o.Install) > 0 {
		file.InstallPaths = nil
	}
	for _, path := range o.Install {
		whole, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		file.InstallPaths = append(file.InstallPaths, whole)
	}
	switch {
	case len(file.InstallPaths) > 0:
		return file.Deploy(o.Binary)
	case len(file.Programs) > 0:
		return fmt.Errorf("%s has programs, which are for the containers of a manifest: give that with --install", file.Source)
	case len(file.Command) == 0 && o.Binary == "":
		return fmt.Errorf("%s has no command, and a sweep starts its subject itself: give one, or --binary", file.Source)
	}
	return engine.Bind(file, o.Binary, false, plane.Envtest)
}

// rerun is the command that runs the sweep in the same way again, less its focus.
func (o Options) rerun() []string {
	args := engine.AppendFlag([]string{engine.Program(), "sweep", o.Workload}, "--binary", o.Binary, "")
	for _, path := range o.Install {
		args = append(args, "--install", path)
	}
	args = engine.AppendFlag(args, "--level", string(cmp.Or(o.Level, spec.Core)), string(spec.Core))
	return append(engine.AppendFlag(args, "--defect", o.Defect, ""), o.RerunFlags()...)
}

// terms are what the subject of a workload is held to.
func (o Options) terms(w *workload.File, file *subjectfile.File) judge.Terms {
	factor := timing.Factor(o.Factor)
	return judge.Terms{
		Tell: factor.Scale(w.Tell), Recover: factor.Scale(w.Recover), Quiet: factor.Quiet(), Linger: factor.Reaction() / 2,
		Hold: factor.Scale(10 * time.Second), Strict: o.Level == spec.Strict, Lag: factor.Scale(time.Second), Ignore: w.Ignore,
		Deployed: file.Deployed(), Services: w.Services.Names(),
	}
}
