package spec

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/process/ports"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/subject"
)

// Subject is the program under test, during one requirement.
type Subject struct {
	// Program is the first of Programs. Only a subject with a manifest can have more.
	*subject.Program
	Programs []*subject.Program

	scene    *Scene
	watchers sync.WaitGroup
	notes    []string
}

func newSubject(s *Scene, file *subjectfile.File) *Subject {
	programs := []*subject.Program{{File: file, Dir: s.stage.workDir}}
	if file.Manifest != nil {
		programs = nil
		for i := range file.Manifest.Containers {
			programs = append(programs, &subject.Program{File: file, Dir: s.stage.workDir, Container: &file.Manifest.Containers[i], Plane: s.Plane})
		}
	}
	return &Subject{Program: programs[0], Programs: programs, scene: s}
}

// Own reports whether telltale starts the subject, which is otherwise deployed already.
func (s *Subject) Own() bool { return s.File.Starts() }

// Kill ends a controller, or the given ones of its programs, with SIGKILL, and waits until they are gone. Any goroutine may call it.
func (s *Subject) Kill(programs ...*subject.Program) {
	s.scene.Fault("the subject is killed")
	if len(programs) == 0 {
		programs = s.Programs
	}
	for _, program := range programs {
		if process := program.Process(); process != nil {
			process.Kill()
		}
	}
}

// Start starts a killed controller again, and returns once it answers a canary. One that does not has failed.
func (s *Subject) Start() {
	s.scene.Fault("the subject is started again")
	if err := s.start(); err != nil {
		panic(crash{"after a restart, " + err.Error()})
	}
}

// start runs a controller until it is ready, and says why if it never is. Trouble of our own ends the requirement.
func (s *Subject) start() error {
	scene := s.scene
	for {
		var process *supervise.Process
		answered := scene.canary(scene.Timing.Answer(), func() *supervise.Process {
			if s.Own() {
				process = s.Launch(s.Program)
			}
			return process
		})
		switch {
		case answered && process != nil:
			s.watchers.Go(func() {
				if err := death(process); err != nil {
					scene.end(err)
				}
			})
			return nil
		case answered:
			return nil
		case process == nil:
			return fmt.Errorf("no deployed controller touched a canary %s within %s", scene.suite.Kind.Kind, scene.Timing.Answer())
		case !process.Ended():
			process.Kill()
			return fmt.Errorf("the subject never became ready: it kept running, but hangs or does nothing, and did not touch a canary %s within %s%s",
				scene.suite.Kind.Kind, scene.Timing.Answer(), process.Output.Epilogue())
		case !s.LostPort():
			return errors.New("before it was ready, the subject " + process.Obituary())
		}
	}
}

// Launch starts a process, and leaves it to the caller to watch how it ends.
func (s *Subject) Launch(program *subject.Program) *supervise.Process {
	process, err := program.Launch(s.scene.Ctx)
	s.scene.Must(err, "starting the subject")
	return process
}

// death waits for the end of a process that was ready, and returns a crash unless we asked for it.
func death(process *supervise.Process) error {
	if exit := process.Exit(); exit.Asked {
		return nil
	} else if exit.StartError != "" {
		return errors.New("the subject " + process.Obituary())
	}
	return crash{"the subject crashed midway: it " + process.Obituary()}
}

// stop ends a controller, and notes how it took that. A crash that came first ends the Scene's context.
func (s *Subject) stop(patient bool) {
	defer s.watchers.Wait()
	for _, program := range s.Programs {
		if process := program.Process(); process != nil && !process.Ended() {
			s.end(process, patient)
		}
	}
}

func (s *Subject) end(process *supervise.Process, patient bool) {
	stage, grace := s.scene.stage, s.scene.Timing.Grace()
	if stage.ignoresTerm[s.File] {
		grace /= 20 // no need to wait for the same disappointment again
	}
	if !patient {
		process.Kill()
	} else if !process.Stop(grace) {
		stage.ignoresTerm[s.File] = true
		s.notes = append(s.notes, "the subject ignored SIGTERM or was slow to obey it, and was killed")
	}
	if process.Exit().Strays > 0 {
		s.notes = append(s.notes, "the subject forked processes and left them behind; they were killed")
	}
}

// begin gives a controller its API user and starts it.
func (s *Subject) begin() error {
	scene := s.scene
	if s.User = s.File.User; s.Own() {
		release, err := ports.Claim(scene.Ctx, s.File.FixedPorts)
		if err != nil {
			return err
		}
		scene.Defer(func(context.Context) error { release(); return nil })
		for _, program := range s.Programs {
			account, err := s.account(program)
			scene.Must(err, "starting the subject")
			scene.Secrets.Add(account.Config.BearerToken)
			scene.Defer(func(context.Context) error { return program.Close() })
			program.User, program.Config = account.User, account.Config
		}
	}
	if scene.suite.Stepped {
		return nil
	}
	return s.start()
}

func (s *Subject) account(program *subject.Program) (*plane.Account, error) {
	if c := program.Container; c != nil {
		return s.scene.Plane.Login(s.scene.Ctx, c.Pod.Namespace, c.Pod.Spec.ServiceAccountName)
	}
	rules := s.File.Rules
	if rules == nil {
		rules = plane.Everything()
	}
	return s.scene.Client.NewAccount(s.scene.Ctx, s.scene.Name("subject"), rules)
}

// SecondPlane starts the subject, an apiserver, once more, on a plane of its own with changed options. The Scene that it
// returns is on that plane, and ends with this one.
func (s *Scene) SecondPlane(change func(*plane.Options)) *Scene {
	options, err := s.stage.options(s.suite, s.Subject.File)
	s.Must(err, "preparing a second plane")
	options.Untrusted = false // it has shown on the first plane that it answers
	change(&options)
	p, err := plane.Start(s.Ctx, options)
	s.Must(err, "on a second plane")

	second := s.aside()
	second.Plane, second.Client = p, p.Track()
	ctx, unbind := p.Bind(s.Ctx)
	second.Ctx = ctx
	s.others = append(s.others, second)
	s.Defer(func(context.Context) error {
		defer unbind()
		return errors.Join(second.tidy(true), p.Stop())
	})
	second.record()
	return second
}
