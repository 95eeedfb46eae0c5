package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/process/stall"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial/env"
	"github.com/telltale/telltale/internal/trial/step"
)

// Ran is a trial that has run without an error.
type Ran struct {
	Record *record.Record
	// Stopped says that it ended early: the subject was gone, or the later steps would have shown nothing.
	Stopped bool
	// Unfired explains the first fault that was injected and never fired, if there is one.
	Unfired error
}

// Run performs the trial's steps in a session. It returns a stage.Failure if one of them asserts something that is not so.
func (j Job) Run(s *stage.Session) (Ran, error) {
	e, err := j.setUp(s)
	if err != nil {
		return Ran{}, err
	}
	meter := stall.Start(func() []int { return pidsOf(s) })
	ran, err := (&runner{Env: e, trial: j.Trial}).run(s.Ctx)
	stalls := e.Recorder.Periods(meter.Stop())
	if err == nil {
		ran.Record.Stalls, ran.Record.Memory, ran.Record.InGo = stalls, memoryOf(s), inGo(s)
		return ran, nil
	}
	end := e.Recorder.At(time.Now())
	starved := analysis.LostHalfOf(&record.Record{Stalls: stalls}, analysis.WindowOf(end-s.Timing.Answer(), end))
	if starved && e.Judged && s.Ctx.Err() == nil {
		return Ran{}, fmt.Errorf("%w; until then, %s", stage.ErrStarved, err.Error())
	}
	return Ran{}, err
}

// setUp makes all that is there before the first step.
func (j Job) setUp(s *stage.Session) (*env.Env, error) {
	setup := env.Setup{
		Name: j.Trial.Name, Workload: j.Workload, Baseline: j.Baseline, Judged: len(j.Trial.Rules) > 0, DigestKey: j.DigestKey, Patient: j.Patient,
		Clock: j.Clock,
	}
	for _, inject := range j.Trial.Steps.Faults() {
		setup.Faults = append(setup.Faults, inject.Planned(s.Timing))
	}
	if first, is := j.Trial.Steps[0].(*step.Inject); is && setup.Judged && first.Kind().Withholds {
		setup.Withheld = first.Fault.Object
	}
	var kinds []schema.GroupVersionKind
	for _, applied := range j.Workload.Apply {
		kinds = append(kinds, applied.GroupVersionKind())
	}
	if len(kinds) > 0 {
		s.Kind = kinds[0]
	}
	if j.Scenario != nil {
		follow, err := j.checkCluster(s, kinds)
		if err != nil {
			return nil, err
		}
		setup.Follow = follow
	}
	if j.Scenario == nil || !j.Scenario.APIServer {
		if err := s.Subject.Prepare(); err != nil {
			return nil, err
		}
	}
	for i, program := range s.Subject.Programs {
		if j.Base != nil {
			program.BeginAsBase(j.Base, i)
		}
	}
	if j.Scenario == nil {
		s.Describe = describeStatus
	}
	if err := s.Record(); err != nil {
		return nil, err
	}
	e, err := env.New(s.Ctx, s, setup)
	if err != nil || setup.Judged && !j.Trial.Steps.Observes() {
		return e, err
	}
	for _, given := range e.Objects.Given { // a condition may read them
		err = cmp.Or(err, e.Recorder.Follow(s.Ctx, given.Resource))
	}
	return e, err
}

// pidsOf returns those of the subject once the apiserver has answered, so that a wait for that is a stall too. The subject's own
// threads say little, since most of their work keeps no call waiting. Any goroutine may call it.
func pidsOf(s *stage.Session) (pids []int) {
	ctx, cancel := context.WithTimeout(s.Ctx, s.Timing.Probe())
	defer cancel()
	_ = s.Plane.Ping(ctx) // the Stage looks after its health
	for _, program := range s.Subject.Programs {
		if process := program.Process(); process != nil && !process.Ended() {
			pids = append(pids, process.PID())
		}
	}
	return pids
}

// runner performs the steps of one trial.
type runner struct {
	*env.Env
	trial Trial
}

func (r *runner) run(ctx context.Context) (ran Ran, err error) {
	for i, s := range r.trial.Steps {
		r.Script.StepNumber, r.Recorder.StepsRun = i+1, i+1
		err = r.perform(ctx, s)
		if err != nil {
			break
		}
	}
	ran.Stopped = r.Judged && (errors.Is(err, env.ErrStop) || errors.Is(err, env.ErrSubjectGone))
	if err != nil && !ran.Stopped {
		return ran, r.explain(err)
	}
	if err := r.Servers.Check(); err != nil {
		return ran, err
	}
	ran.Record, err = r.Recorder.Whole(ctx)
	if err != nil {
		return ran, err
	}
	ran.Unfired = r.unfired("")
	if why := r.WhyRealTime(); why != nil {
		ran.Record.WhyRealTime = why.Error()
	}
	ran.Record.SkipsTime, ran.Record.SpecChanges = r.SkipsTime(), r.Script.SpecChanges
	return ran, nil
}

// perform runs one step, and starts the subject first if the step is the first that needs it.
func (r *runner) perform(ctx context.Context, s step.Step) error {
	if !r.Restarter.Started && step.NeedsSubject(s) {
		if err := r.startSubject(ctx); err != nil {
			return err
		}
	}
	if err := r.Look(ctx); err != nil {
		return err
	}
	acts := !step.Observes(s)
	if acts {
		r.Script.Acted = r.Record.End
	}
	if err := s.Run(ctx, r.Env); err != nil {
		return err
	}
	look := r.Look
	if acts && r.trial.Steps.Observes() {
		look = r.Mark
	}
	if err := look(ctx); err != nil {
		return err
	}
	if analysis.GoneForGood(r.Record) {
		return env.ErrSubjectGone
	}
	return nil
}

func (r *runner) startSubject(ctx context.Context) error {
	if err := step.StartSubject(ctx, r.Env); err != nil || r.Judged {
		return err
	}
	return step.PrepareScenario(ctx, r.Env, r.trial.Usual)
}

// describeStatus words a status for the timeline. It cuts nothing, since that is redacted only later.
func describeStatus(o *unstructured.Unstructured) string {
	return o.GetKind() + " " + o.GetName() + ": " + strings.Join(analysis.StatusParts(record.Version{Content: o.Object}), ", ")
}
