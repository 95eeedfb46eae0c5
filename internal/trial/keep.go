package trial

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/timing"
	"github.com/telltale/telltale/internal/trial/env"
)

// Kept is a trial that has been stopped, with everything still running.
type Kept struct {
	// Kubeconfig is an administrator's.
	Kubeconfig string
	Programs   []KeptProgram
}

// KeptProgram is one of the subject's programs in such a trial.
type KeptProgram struct {
	Name string
	// PID is zero if it has ended.
	PID  int
	InGo bool
	// Env has the variables with which another process can take its place, and meet the same faults.
	Env []string
}

const (
	keptFor         = 1000 * time.Hour
	keptMaintenance = 500 * time.Millisecond
)

// KeptCase returns a case that stops once so many of the record's steps have run, calls show, and lasts until its context ends. It cannot
// be sent to a worker.
func (j Job) KeptCase(file *subjectfile.File, steps int, show func(Kept)) *stage.Case {
	c := j.Case(file)
	c.Patience = keptFor
	c.Run = func(s *stage.Session) error {
		e, err := j.setUp(s)
		if err != nil {
			return err
		}
		e.StopAfter = steps
		if _, err := (&runner{Env: e, trial: j.Trial}).run(s.Ctx); err != nil {
			return err
		}
		kept := Kept{Kubeconfig: filepath.Join(s.Subject.Dir, "kubeconfig")}
		if err := plane.WriteKubeconfig(s.Plane.Config, kept.Kubeconfig); err != nil {
			return err
		}
		for _, program := range s.Subject.Programs {
			kept.Programs = append(kept.Programs, keptProgram(program))
		}
		show(kept)
		e.Restarter.KeepDown = true
		for (timing.WallClock{}).Sleep(s.Ctx, keptMaintenance) == nil {
			_ = e.Maintain(s.Ctx) // it collects garbage, and its errors are about a verdict that nobody waits for
		}
		return nil
	}
	return c
}

func keptProgram(program *subject.Program) KeptProgram {
	kept := KeptProgram{Name: program.Name(), PID: env.GoProcess(program), Env: []string{"KUBECONFIG=" + program.Kubeconfig}}
	kept.InGo = kept.PID != 0
	if running := program.Process(); !kept.InGo && !running.Ended() {
		kept.PID = running.PID()
	}
	for _, name := range slices.Sorted(maps.Keys(program.Services)) {
		kept.Env = append(kept.Env, name+"="+program.Services[name])
	}
	return kept
}
