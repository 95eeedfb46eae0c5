package conformance

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/history"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/timing"
)

// Scene is all that one requirement works with. The methods that can end the requirement must be called from its own goroutine.
type Scene struct {
	*stage.Session
	Subject *Subject

	namespace string
}

// ending is what a Scene's methods panic with to end the requirement, as Gomega's assertions do.
type ending struct{ err error }

// timeout is a Failure in which the subject has let a wait run out.
type timeout struct{ stage.Failure }

// catch runs a part of a requirement, and returns how it ended early, if it did.
func catch(part func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case ending:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	part()
	return nil
}

// Must ends the requirement as an error if one of our own steps went wrong.
func (*Scene) Must(err error, doing string) {
	if err != nil {
		panic(ending{fmt.Errorf("%s: %w", doing, err)})
	}
}

// Broken ends the requirement as an error: the set-up is wrong, or a fault did not take effect.
func (*Scene) Broken(format string, args ...any) { panic(ending{fmt.Errorf(format, args...)}) }

// Skip ends the requirement because the plane lacks something that Needs cannot express.
func (*Scene) Skip(reason string) { panic(ending{stage.Skip{Reason: reason}}) }

// Defer has f called when the requirement has ended, as the Session's Defer does. f may use Must.
func (s *Scene) Defer(f func(ctx context.Context) error) {
	s.Session.Defer(func(ctx context.Context) (err error) {
		ended := catch(func() { err = f(ctx) })
		return errors.Join(err, ended)
	})
}

// Await waits for one of our own steps: until done returns nil, or as an error after Timing.Setup.
func (s *Scene) Await(what string, done func() error) {
	ctx, cancel := context.WithTimeout(s.Ctx, s.Timing.Setup())
	defer cancel()
	s.Must(timing.Until(ctx, done), "waiting for "+what)
}

// Allow gives the subject time for something that it is not required to do, and reports whether it did.
func (s *Scene) Allow(limit time.Duration, done func() bool) bool {
	met, err := timing.Wait(s.Ctx, timing.Poll, limit, done)
	s.Must(err, "waiting for the subject")
	return met
}

// Create creates objects through Client.
func (s *Scene) Create(objects ...client.Object) {
	for _, object := range objects {
		s.Must(s.Client.Create(s.Ctx, object), "creating "+object.GetName())
	}
}

// Namespace returns the requirement's own namespace, which the first call creates.
func (s *Scene) Namespace() string {
	if s.namespace == "" {
		name := s.Name("ns")
		s.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		s.namespace = name
	}
	return s.namespace
}

// Audit returns the requests since the requirement began, each at its latest stage. Every request that the apiserver has received
// by now is among them, though perhaps without its status yet.
func (s *Scene) Audit() audit.Entries {
	if err := s.SyncAudit(); err != nil {
		panic(ending{err})
	}
	entries, err := s.Log.Entries()
	s.Must(err, "reading the audit log")
	return entries.Requests()
}

// History records every version of an object from now on. The object need not exist yet; its kind and name suffice.
func (s *Scene) History(object client.Object) *history.History {
	h, err := s.RecordHistory(object)
	s.Must(err, "recording an object")
	return h
}

// SecondPlane starts the subject, an apiserver, once more, on a plane of its own with changed options. The Scene that it
// returns is on that plane, and ends with this one.
func (s *Scene) SecondPlane(change func(*plane.Options)) *Scene {
	second, err := s.OnSecondPlane(change)
	s.Must(err, "on a second plane")
	return &Scene{Session: second, Subject: s.Subject}
}
