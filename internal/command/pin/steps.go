package pin

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/command/sweep"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
)

// This file retells the steps of the trial, up to the one at which the finding shows.

// script is a requirement as it is written.
type script struct {
	*sweep.Exhibit
	workload *workload.File
	// terms are the stated times, before any timeout factor.
	terms judge.Terms
	steps []scenario.Step
	// pause is a wait that is written only if a step follows it.
	pause time.Duration
	usual []string
}

func translate(e *sweep.Exhibit, w *workload.File) (scenario.Requirement, error) {
	s := &script{Exhibit: e, workload: w, terms: judge.NewTerms(1, w.Tell, w.Recover)}
	for i, step := range e.Record.Steps {
		if s.decides(i) {
			break
		}
		s.retell(step, e.Record.Steps[i+1:])
	}
	err := s.conclude()
	says := "with no fault, " + e.Rule.Sentence
	if t := e.Record.Trial; !t.Clean() {
		says = fmt.Sprintf("when %s, %s", t.Sentence(), e.Rule.Sentence)
	}
	return scenario.Requirement{ID: e.Rule.Name, Says: says, Usual: s.usual, Steps: s.steps}, err
}

// decides reports whether the finding shows at a step of the trial.
func (s *script) decides(i int) bool {
	r, step := s.Record, s.Record.Steps[i]
	if step.Phase != s.Lapse.Phase {
		return false
	}
	switch s.Lapse.Kind {
	case judge.Untold:
		return step.Action == record.Hold
	case judge.Lie:
		return step.Action == record.Reach || step.Action == record.Hold && i == len(r.Steps)-1
	case judge.Stuck:
		return step.Action == record.Reach && !r.Reached(step.Phase, step.Ended)
	case judge.Deaf:
		return step.Action == record.Resume
	case judge.Unmended:
		return step.Action == record.Mend
	}
	return step.Action == record.Converge
}

func (s *script) add(steps ...scenario.Step) {
	if s.pause > 0 {
		s.steps = append(s.steps, scenario.Step{Wait: roughly(s.pause)})
	}
	s.steps, s.pause = append(s.steps, steps...), 0
}

func (s *script) retell(step record.Step, later []record.Step) {
	r, took := s.Record, step.Ended-step.Began
	switch t := r.Trial; step.Action {
	case record.Inject:
		if s.inject(t); t.Fault == record.Missing && t.Phase != record.Create {
			s.pause = s.terms.Quiet
		}
	case record.Submit:
		// A fault that keeps the webhooks down is held and lifted while the objects are tried.
		shut := step.Obstacle != "" || len(later) > 0 && later[0].Action != record.Fire
		if shut = shut && step.Phase == t.Phase && (t.Fault.Lasting() || t.Fault.Cuts()); shut {
			s.pause = s.terms.Hold
			s.add(scenario.Step{Lift: scenario.All})
		}
		s.submit(step.Phase, shut || step.Obstacle != "")
	case record.Fire:
		if t.Own || t.Fault.Lasting() && t.Fault != record.Missing {
			s.add(scenario.Step{Wait: exactly(s.terms.Recover), Until: "fired > 0"})
		}
	case record.Rewind:
		s.add(scenario.Step{Fault: &scenario.Fault{Resource: t.Call.Resource, Effect: record.Stale}})
	case record.Lift:
		s.add(scenario.Step{Lift: scenario.All})
	case record.Reach:
		if r.Reached(step.Phase, step.Ended) {
			s.add(scenario.Step{Expect: goal(step.Phase), Within: exactly(s.terms.Recover)})
		} else {
			s.add(scenario.Step{Wait: roughly(took), Until: goal(step.Phase)})
		}
	case record.Hold, record.Cut, record.Mend, record.Settle, record.Converge, record.Rest:
		s.pause += took
	}
}

func (s *script) submit(phase record.Phase, patient bool) {
	var within scenario.Time
	if patient {
		within = exactly(s.terms.Recover)
	}
	switch {
	case s.Record.Trial.Idle:
	case phase == record.Delete:
		s.add(scenario.Step{Delete: scenario.Applied, Within: within})
	case phase == record.Update:
		for _, path := range s.workload.UpdatePaths {
			s.add(scenario.Step{Update: path, Within: within})
		}
	default:
		for _, path := range s.workload.ApplyPaths {
			s.add(scenario.Step{Apply: path, Within: within})
		}
	}
}

func (s *script) inject(t record.Trial) {
	f := &scenario.Fault{Service: t.Call.Service, Nth: t.Nth, Status: t.Fault.Status()}
	if t.Call.Outside() {
		f.Method, f.Path, f.Target = t.Call.Verb, t.Call.Resource, t.Target
	} else if f.Verb, f.Resource = t.Call.Verb, t.Call.Resource; strings.Contains(t.Target, "/") {
		f.Namespace, f.Name, _ = strings.Cut(t.Target, "/")
	} else {
		f.Target = t.Target
	}
	switch f.Effect = t.Fault; {
	case t.Fault == record.Stale:
		return
	case t.Fault == record.Deleted:
		s.add(scenario.Step{Delete: string(s.victim())})
		return
	case t.Fault == record.Changed:
		s.add(scenario.Step{Patch: []judge.Replacement{s.replacement()}, Of: s.victim()})
		return
	case t.Fault == record.Missing:
		f.Object = scenario.Pattern(t.Object.String())
	case t.Fault == record.Delayed:
		f.By = exactly((&judge.Baseline{Terms: s.terms}).LagOf(t))
	case f.Status == http.StatusConflict:
		f.Effect, f.Times = "", 1
	case f.Status != 0:
		f.Effect = ""
	}
	s.add(scenario.Step{Fault: f})
}

func goal(phase record.Phase) string {
	if phase == record.Delete {
		return "gone"
	}
	return "done"
}

// exactly writes a time in seconds, and roughly in whole ones, rounded up.
func exactly(d time.Duration) scenario.Time { return scenario.Time(fmt.Sprint(d.Seconds(), "s")) }

func roughly(d time.Duration) scenario.Time {
	return exactly(cmp.Or((d + 9*time.Second/10).Truncate(time.Second), time.Second))
}
