package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/history"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/record/secret"
	"github.com/telltale/telltale/internal/timing"
)

// Session is all that one case works with.
type Session struct {
	// Ctx ends when the run is interrupted, or the plane or the subject dies.
	Ctx    context.Context
	Timing timing.Factor
	Plane  *plane.Plane
	// Client is an administrator's. What it creates is labelled, and removed when the case ends.
	Client  *plane.Tracker
	Subject *Subject
	// Secrets are kept out of the result and the evidence.
	Secrets *secret.Redactor
	// RemovesEvents has all Events removed with the objects, in each namespace in which the case has had any.
	RemovesEvents bool
	// Events and Log hold what has happened since Record was called. Log is nil on a plane with no audit log.
	Events *events.Recorder
	Log    *audit.Log

	// Kind is that of the objects whose status the timeline shows. Describe, if set, words such a status.
	Kind     schema.GroupVersionKind
	Describe func(object *unstructured.Unstructured) string
	// Diagnose, if set, may replace the error with which the case has ended, once its evidence has been gathered.
	Diagnose func(error) error

	stage     *Stage
	of        *Case
	end       context.CancelCauseFunc
	histories []*history.History
	sources   []func() []evidence.Entry
	deferred  []func(context.Context) error
	others    []*Session // on second planes
	// recording is the zero of the timeline.
	recording time.Time

	mu     sync.Mutex
	logged []evidence.Entry
}

// Name returns a name that is unique in the cluster. Its random part has no vowels, and so no words.
func (*Session) Name(kind string) string { return "telltale-" + kind + "-" + rand.String(6) }

// Defer has f called when the case has ended, however it did: after the subject is stopped and before Client's
// objects are removed, last in first out. An error makes the outcome an error.
func (s *Session) Defer(f func(ctx context.Context) error) { s.deferred = append(s.deferred, f) }

// Logf notes on the timeline that something was broken or repaired. Any goroutine may call it.
func (s *Session) Logf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logged = append(s.logged, evidence.Entry{Time: time.Now(), Lane: evidence.Fault, Summary: fmt.Sprintf(format, args...)})
}

// Collect adds a source of evidence, which is asked when the case has ended.
func (s *Session) Collect(source func() []evidence.Entry) { s.sources = append(s.sources, source) }

// Show puts an object's versions into the evidence, where nothing rests on them.
func (s *Session) Show(object client.Object) error {
	_, err := s.history(object, true)
	return err
}

// RecordHistory records every version of an object from now on. The object need not exist yet; its kind and name suffice.
func (s *Session) RecordHistory(object client.Object) (*history.History, error) {
	return s.history(object, false)
}

func (s *Session) history(object client.Object, allowGaps bool) (*history.History, error) {
	kind, err := s.Client.GroupVersionKindFor(object)
	if err != nil {
		return nil, fmt.Errorf("finding the kind of %s: %w", object.GetName(), err)
	}
	mapping, err := s.Client.RESTMapper().RESTMapping(kind.GroupKind(), s.Plane.Stored(kind).Version)
	if err != nil {
		return nil, fmt.Errorf("finding the resource of %s: %w", kind.Kind, err)
	}
	h, err := history.Record(s.Ctx, s.Plane.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace()), object.GetName(), allowGaps)
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", object.GetName(), err)
	}
	s.histories = append(s.histories, h)
	return h, nil
}

// Record starts to follow the audit log and the Events. The timeline counts from here.
func (s *Session) Record() (err error) {
	s.recording = time.Now()
	if s.Plane.Has(plane.AuditLog) {
		s.Log, err = audit.Tail(s.Plane.AuditPath)
		if err != nil {
			return fmt.Errorf("following the audit log: %w", err)
		}
	}
	s.Events, err = events.Record(s.Ctx, s.Plane.Config)
	if err != nil {
		return fmt.Errorf("following Events: %w", err)
	}
	return nil
}

// CountFrom moves the zero of the timeline to a later moment of the wall clock.
func (s *Session) CountFrom(zero time.Time) { s.recording = zero }

// SyncAudit returns once Log has every request that the apiserver has received by now, though perhaps without its status yet.
func (s *Session) SyncAudit() error {
	if s.Log == nil {
		return errors.New("the requirement reads the audit log, but does not declare that need")
	}
	if err := s.Plane.Mark(s.Ctx, s.Log); err != nil {
		return fmt.Errorf("catching up with the audit log: %w", err)
	}
	return nil
}

// gaps says why the evidence cannot be trusted to be complete, if it cannot.
func (s *Session) gaps() (err error) {
	for _, h := range s.histories {
		err = errors.Join(err, h.Err())
	}
	if s.Events != nil {
		_, lost := s.Events.All()
		err = errors.Join(err, lost)
	}
	if s.Log != nil {
		_, unread := s.Log.Entries()
		err = errors.Join(err, unread)
		if s.Log.Damaged() > 0 {
			err = errors.Join(err, fmt.Errorf("%d line(s) of the audit log are damaged", s.Log.Damaged()))
		}
	}
	return err
}

// cleanUp lifts the faults, stops the recorders and, unless they are to be kept, removes the objects.
func (s *Session) cleanUp(keepObjects bool) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.Timing.Setup())
	defer cancel()
	ctx, unbind := s.Plane.Bind(ctx)
	defer unbind()
	for _, f := range slices.Backward(s.deferred) {
		err = errors.Join(err, f(ctx))
	}
	for _, h := range s.histories {
		h.Stop()
	}
	if s.Events != nil {
		s.Events.Stop()
	}
	if s.Log != nil {
		_ = s.Log.Close()
	}
	if keepObjects {
		return err
	}
	var patience context.Context
	if !s.of.Plane.APIServer && !s.Subject.Own() {
		patience, cancel = context.WithTimeout(ctx, s.Timing.Reaction())
		defer cancel()
	}
	return errors.Join(err, s.Client.Remove(ctx, patience), s.removeEvents(ctx))
}

// fork returns a Session on the same plane, with objects and evidence of its own.
func (s *Session) fork() *Session {
	return &Session{
		Ctx: s.Ctx, Timing: s.Timing, Plane: s.Plane, Client: s.Plane.Track(), Subject: s.Subject,
		stage: s.stage, of: s.of, end: s.end, Secrets: s.Secrets,
	}
}
