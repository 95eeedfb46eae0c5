package stage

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

// Subject is the program under test, during one case.
type Subject struct {
	// Program is the first of Programs. Only a subject with a manifest can have more.
	*subject.Program
	Programs []*subject.Program

	session  *Session
	watchers sync.WaitGroup
	notes    []string
}

func newSubject(s *Session, file *subjectfile.File) *Subject {
	programs := []*subject.Program{{File: file, Dir: s.stage.workDir}}
	if file.Manifest != nil {
		programs = nil
		for i := range file.Manifest.Containers {
			programs = append(programs, &subject.Program{File: file, Dir: s.stage.workDir, Container: &file.Manifest.Containers[i], Plane: s.Plane})
		}
	}
	return &Subject{Program: programs[0], Programs: programs, session: s}
}

// Own reports whether telltale starts the subject, which is otherwise deployed already.
func (s *Subject) Own() bool { return s.File.Starts() }

// Kill ends a controller, or the given ones of its programs, with SIGKILL, and waits until they are gone. Any goroutine may call it.
func (s *Subject) Kill(programs ...*subject.Program) {
	s.session.Logf("the subject is killed")
	if len(programs) == 0 {
		programs = s.Programs
	}
	for _, program := range programs {
		if process := program.Process(); process != nil {
			process.Kill()
		}
	}
}

// Launch starts a process, and leaves it to the caller to watch how it ends.
func (s *Subject) Launch(program *subject.Program) (*supervise.Process, error) {
	process, err := program.Launch(s.session.Ctx)
	if err != nil {
		return nil, fmt.Errorf("starting the subject: %w", err)
	}
	return process, nil
}

// EndSessionOnExit has the Session's context end with a Crash if a process ends without being told to.
func (s *Subject) EndSessionOnExit(process *supervise.Process) {
	s.watchers.Go(func() {
		switch exit := process.Exit(); {
		case exit.Asked:
		case exit.StartError != "":
			s.session.end(errors.New("the subject " + process.ExitSummary()))
		default:
			s.session.end(Crash{"the subject crashed midway: it " + process.ExitSummary()})
		}
	})
}

// stop ends a controller, and notes how it took that. A crash that came first ends the Session's context.
func (s *Subject) stop(patient bool) {
	defer s.watchers.Wait()
	for _, program := range s.Programs {
		if process := program.Process(); process != nil && !process.Ended() {
			s.end(process, patient)
		}
	}
}

func (s *Subject) end(process *supervise.Process, patient bool) {
	stage, grace := s.session.stage, s.session.Timing.Grace()
	if stage.ignoresTerm[s.File] {
		grace /= 20 // it has ignored the signal before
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

// Prepare gives a controller its API user and its fixed ports.
func (s *Subject) Prepare() error {
	session := s.session
	s.User = s.File.User
	if !s.Own() {
		return nil
	}
	release, err := ports.Claim(session.Ctx, s.File.FixedPorts)
	if err != nil {
		return Unusable{err}
	}
	session.Defer(func(context.Context) error { release(); return nil })
	for _, program := range s.Programs {
		account, err := s.account(program)
		if err != nil {
			return fmt.Errorf("starting the subject: %w", err)
		}
		session.Secrets.Add(account.Config.BearerToken)
		session.Defer(func(context.Context) error { return program.Close() })
		program.User, program.Config, program.Account, program.Secrets = account.User, account.Config, account, session.Secrets
	}
	return nil
}

func (s *Subject) account(program *subject.Program) (*plane.Account, error) {
	if c := program.Container; c != nil {
		return s.session.Plane.Login(s.session.Ctx, c.Pod.Namespace, c.Pod.Spec.ServiceAccountName)
	}
	rules := s.File.Rules
	if rules == nil {
		rules = plane.Everything()
	}
	return s.session.Client.NewAccount(s.session.Ctx, s.session.Name("subject"), rules)
}

// OnSecondPlane starts the subject, an apiserver, once more, on a plane of its own with changed options. The Session that it
// returns is on that plane, and ends with this one.
func (s *Session) OnSecondPlane(change func(*plane.Options)) (*Session, error) {
	options, err := s.stage.options(s.of)
	if err != nil {
		return nil, err
	}
	options.Untrusted = false // it has shown on the first plane that it answers
	change(&options)
	p, err := plane.Start(s.Ctx, options)
	if err != nil {
		return nil, err
	}
	second := s.fork()
	second.Plane, second.Client = p, p.Track()
	ctx, unbind := p.Bind(s.Ctx)
	second.Ctx = ctx
	s.others = append(s.others, second)
	s.Defer(func(context.Context) error {
		defer unbind()
		return errors.Join(second.cleanUp(true), p.Stop())
	})
	return second, second.Record()
}
