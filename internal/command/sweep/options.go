package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/prometheus/procfs"
	"k8s.io/utils/ptr"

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
	engine.Build
	Workload, Shard string
	Focus           []string
	// Level is core if it is empty.
	Level spec.Level
	// Budget, if not zero, is the time after which no more is tried.
	Budget        time.Duration
	FailOnPartial bool
	// Resume goes on with the sweep that is in Out.
	Resume bool
}

// DefaultProcs is the number of trials at once unless the user sets it. Trials wait even more than requirements do.
func DefaultProcs() int {
	var memory procfs.Meminfo // only Linux says
	if machine, err := procfs.NewDefaultFS(); err == nil {
		memory, _ = machine.Meminfo()
	}
	free := ptr.Deref(memory.MemAvailableBytes, math.MaxUint64)
	if limit, err := memlimit.FromCgroup(); err == nil { // a container sees the whole machine's
		free = min(free, limit)
	}
	return procsFor(runtime.GOMAXPROCS(0), free)
}

// trialMemory is what a plane with its controller manager, and a subject, take if the CRDs are large.
const trialMemory = 1 << 30

func procsFor(cores int, freeMemory uint64) int {
	return max(min(6*cores, 12, int(min(freeMemory/trialMemory, math.MaxInt32))), 1)
}

func (o Options) level() spec.Level { return cmp.Or(o.Level, spec.Core) }

// load reads the workload and its subject. Every error is the user's to correct.
func (o Options) load(suites []spec.Suite) (*workload.File, *subjectfile.File, error) {
	err := errors.Join(o.Check(), o.level().Check())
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
	file, apiserver, err := o.Load(suites, &w.Setting, plane.Envtest)
	if apiserver {
		return nil, nil, fmt.Errorf("the subject of %s is an apiserver, and a sweep is for controllers", o.Workload)
	} else if err != nil {
		return nil, nil, fmt.Errorf("the subject of %s: %w", o.Workload, err)
	}
	return w, file, nil
}

// rerun is the command that runs the sweep in the same way again, less its focus.
func (o Options) rerun() []string {
	args := append([]string{engine.Program(), "sweep", o.Workload}, o.Build.RerunFlags()...)
	args = engine.AppendFlag(args, "--level", string(o.level()), string(spec.Core))
	return append(args, o.Common.RerunFlags()...)
}

// terms are what the subject of a workload is held to.
func (o Options) terms(w *workload.File, file *subjectfile.File) judge.Terms {
	terms := judge.NewTerms(timing.Factor(o.Factor), w.Tell, w.Recover)
	terms.Strict, terms.Ignore, terms.Deployed, terms.Services = o.Level == spec.Strict, w.Ignore, file.Deployed(), w.Services.Names()
	return terms
}
