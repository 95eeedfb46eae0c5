package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/timing"
	"github.com/telltale/telltale/internal/trial"
)

// Options are the argument and the flags of telltale sweep.
type Options struct {
	engine.Common
	engine.Build
	Workload, Shard string
	Focus           []string
	// Base is the program of an earlier build, whose findings are old.
	Base string
	// Keep leaves a plane at the worst finding until the context ends.
	Keep bool
	// Level is core if it is empty.
	Level stage.Level
	// Budget, if not zero, is the time after which no more is tried.
	Budget        time.Duration
	FailOnPartial bool
	// Resume goes on with the sweep that is in Out.
	Resume bool
	// RealTime skips no idle time.
	RealTime bool
	// ProcsIsDefault lets the sweep choose Procs again once it knows the subject.
	ProcsIsDefault bool
}

func (o Options) level() stage.Level { return cmp.Or(o.Level, stage.Core) }

// load reads the workload and its subject. Every error is the user's to correct.
func (o Options) load(suites subjectfile.Catalog) (*workload.File, *subjectfile.File, error) {
	err := errors.Join(o.Check(), o.level().Check())
	if o.Budget < 0 {
		err = errors.Join(err, fmt.Errorf("--budget cannot be negative, as %s is", o.Budget))
	}
	if o.Keep && len(o.Focus) == 0 {
		err = errors.Join(err, errors.New("--keep needs --focus, with the trial that is to be kept"))
	}
	if err != nil {
		return nil, nil, err
	}
	w, err := workload.Load(o.Workload, rule.Names())
	if err != nil {
		return nil, nil, err
	}
	o.Kubernetes = o.Source.Release()
	file, apiserver, err := o.Load(suites, &w.Setting, plane.Envtest)
	if apiserver {
		return nil, nil, fmt.Errorf("the subject of %s is an apiserver, and a sweep is for controllers", o.Workload)
	} else if err != nil {
		return nil, nil, fmt.Errorf("the subject of %s: %w", o.Workload, err)
	}
	return w, file, nil
}

// rerun is the command that runs the sweep in the same way again, without --focus.
func (o Options) rerun() []string {
	args := append([]string{engine.Program(), "sweep", o.Workload}, o.Build.RerunFlags()...)
	args = engine.AppendFlag(args, "--level", string(o.level()), string(stage.Core))
	args = engine.AppendFlag(args, "--base", o.Base, "")
	if o.RealTime {
		args = append(args, "--real-time")
	}
	return append(args, o.Common.RerunFlags()...)
}

// terms returns the time limits and the level by which the rules judge the subject.
func (o Options) terms(w *workload.File, file *subjectfile.File) analysis.Terms {
	terms := trial.Terms(w, file, timing.Factor(o.Factor))
	terms.Strict = o.Level == stage.Strict
	return terms
}
