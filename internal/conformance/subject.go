package conformance

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/timing"
)

// Subject is the program under test, during one requirement.
type Subject struct {
	*stage.Subject

	scene *Scene
	suite *Suite
	// whileStarting is Requirement.Starting, until the subject is ready.
	whileStarting func(*Scene)
}

// check starts the subject and runs a requirement.
func (s *Suite) check(session *stage.Session, r *Requirement) error {
	scene := &Scene{Session: session}
	scene.Subject = &Subject{Subject: session.Subject, scene: scene, suite: s, whileStarting: r.Starting}
	session.Kind, session.Describe = s.Kind, s.Describe
	if err := scene.Subject.begin(); err != nil {
		return scene.Subject.diagnoseTimeout(r, err)
	}
	return scene.Subject.diagnoseTimeout(r, catch(func() { r.Run(scene) }))
}

// begin starts a controller and the recording. That has the subject's start in it only if the requirement is about the start.
func (s *Subject) begin() error {
	session := s.scene.Session
	if s.suite.APIServer {
		return session.Record()
	}
	if err := session.CheckCluster([]schema.GroupVersionKind{s.suite.Kind}, s.canary); err != nil {
		return err
	}
	if err := s.Prepare(); err != nil {
		return err
	}
	if s.whileStarting == nil {
		if err := s.start(); err != nil {
			return err
		}
		return session.Record()
	}
	defer func() { s.whileStarting = nil }()
	if err := session.Record(); err != nil {
		return err
	}
	return s.start()
}

// Start starts a killed controller again, and returns once it answers a canary. One that does not has failed.
func (s *Subject) Start() {
	s.scene.Logf("the subject is started again")
	err := s.start()
	if neverReady, ok := errors.AsType[stage.Unusable](err); ok {
		err = stage.Crash{Message: "after a restart, " + neverReady.Error()}
	}
	if err != nil {
		panic(ending{err})
	}
}

// start runs a controller until it is ready. If it never is, the error is a stage.Unusable.
func (s *Subject) start() error {
	scene := s.scene
	var process *supervise.Process
	answered := false
	err := scene.WithCanary(s.canary, func(touched func() (bool, error)) (err error) {
		if s.Own() {
			process, err = s.Launch(s.Program)
			if err != nil {
				return err
			}
		}
		over, err := timing.WaitOn(scene.Ctx, timing.WallClock{}, timing.Poll, scene.Timing.Answer(), func() (_ bool, err error) {
			gone := process != nil && process.Ended()
			answered, err = touched()
			if !answered && err == nil && s.whileStarting != nil {
				err = catch(func() { s.whileStarting(scene) })
			}
			return answered || gone, err
		})
		if over || err != nil {
			return err
		}
		return scene.Plane.Check(scene.Ctx)
	})
	switch {
	case err != nil:
		return err
	case !answered:
		return stage.Unusable{Cause: s.neverReady(process)}
	case process != nil:
		s.EndSessionOnExit(process)
	}
	return nil
}

func (s *Subject) neverReady(process *supervise.Process) error {
	kind, limit := s.suite.Kind.Kind, s.scene.Timing.Answer()
	switch {
	case process == nil:
		return fmt.Errorf("no deployed controller touched a canary %s within %s", kind, limit)
	case process.Ended():
		return errors.New("before it was ready, the subject " + process.ExitSummary())
	}
	process.Kill()
	return fmt.Errorf("the subject never became ready: it kept running, but hangs or does nothing, and did not touch a canary %s within %s%s",
		kind, limit, process.Output.DescribeTail())
}

// canary is the suite's, as a stage.Canary.
func (s *Subject) canary(session *stage.Session) (touched func() (bool, error), err error) {
	var answered func() bool
	err = catch(func() { answered = s.suite.Canary(&Scene{Session: session, Subject: s}) })
	return func() (yes bool, err error) {
		err = catch(func() { yes = answered() })
		return yes, err
	}, err
}

// diagnoseTimeout returns how a requirement has ended. If a wait has run out, it also has the Stage tell a controller that hangs from one that did wrong.
func (s *Subject) diagnoseTimeout(r *Requirement, err error) error {
	late, ok := err.(timeout) //nolint:errorlint // a wrapped one is the cause of a step that went wrong
	if !ok {
		return err
	}
	if s.suite.APIServer || r.Stalls {
		return late.Failure
	}
	s.scene.Diagnose = func(ended error) error {
		if !errors.Is(ended, late.Failure) {
			return ended
		}
		limit := s.scene.Timing.Hang()
		if answered, err := s.scene.Answers(s.canary, limit); answered || err != nil {
			return cmp.Or(err, ended)
		}
		hang := fmt.Sprintf("the subject hangs: it was ready, but during %s it stopped answering, even a new canary for %s", s.suite.ID(r), limit)
		return stage.Unusable{Cause: stage.Crash{Message: hang + "\n" + late.Message}}
	}
	return late.Failure
}
