package spec

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// Scene is all that one requirement works with. The methods that can end the requirement must be called from its own
// goroutine.
type Scene struct {
	// Ctx ends when the run is interrupted, or the plane or the subject dies.
	Ctx    context.Context
	Timing timing.Factor
	Plane  *plane.Plane
	// Client is an administrator's. What it creates is labelled, and removed when the requirement ends.
	Client  *plane.Tracker
	Subject *Subject
	// Secrets are kept out of the result and the evidence.
	Secrets *secret.Redactor
	// Events and Log hold what has happened since the requirement began. Log is nil on a plane with no audit log.
	Events *events.Recorder
	Log    *audit.Log
	// Starved is for a trial to set, if it ends as an error while the machine does not let it run. It then takes that error's place.
	Starved error

	stage     *Stage
	suite     *Suite
	end       context.CancelCauseFunc
	starting  func(*Scene) // Requirement.Starting, until the subject is ready
	namespace string
	histories []*history.History
	sources   []func() []evidence.Entry
	deferred  []func(context.Context) error
	others    []*Scene // on second planes
	concluded time.Time

	mu     sync.Mutex
	faults []evidence.Entry
}

// Must ends the requirement as an error if one of our own steps went wrong.
func (*Scene) Must(err error, doing string) {
	if err != nil {
		panic(broken{fmt.Errorf("%s: %w", doing, err)})
	}
}

// Broken ends the requirement as an error: the set-up is wrong, or a fault did not bite.
func (*Scene) Broken(format string, args ...any) { panic(broken{fmt.Errorf(format, args...)}) }

// Skip ends the requirement for want of something in the plane that Needs cannot express.
func (*Scene) Skip(reason string) { panic(skip{reason}) }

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

// Name returns a name that is unique in the cluster. Its random part has no vowels, and so no words.
func (*Scene) Name(kind string) string { return "telltale-" + kind + "-" + rand.String(6) }

// Namespace returns the requirement's own namespace, which the first call creates.
func (s *Scene) Namespace() string {
	if s.namespace == "" {
		name := s.Name("ns")
		s.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		s.namespace = name
	}
	return s.namespace
}

// Defer has f called when the requirement has ended, however it did: after the subject is stopped and before Client's
// objects are removed, last in first out. An error makes the outcome an error.
func (s *Scene) Defer(f func(ctx context.Context) error) { s.deferred = append(s.deferred, f) }

// Fault notes on the timeline that something was broken or repaired. Any goroutine may call it.
func (s *Scene) Fault(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, evidence.Entry{Time: time.Now(), Lane: evidence.Fault, Summary: fmt.Sprintf(format, args...)})
}

// Conclude makes all that happens from now on routine, so that a short timeline ends here.
func (s *Scene) Conclude() { s.concluded = time.Now() }

// Collect adds a source of evidence, which is asked when the requirement has ended.
func (s *Scene) Collect(source func() []evidence.Entry) { s.sources = append(s.sources, source) }

// Audit returns the requests since the requirement began, each at its latest stage. It first waits for a marker, so
// every request that the apiserver has received by now is among them, though perhaps without its status yet.
func (s *Scene) Audit() audit.Entries {
	if s.Log == nil {
		s.Broken("the requirement reads the audit log, but does not declare that need")
	}
	s.Must(s.Plane.Mark(s.Ctx, s.Log), "catching up with the audit log")
	entries, err := s.Log.Entries()
	s.Must(err, "reading the audit log")
	return entries.Requests()
}

// History records every version of an object from now on. The object need not exist yet; its kind and name suffice.
func (s *Scene) History(object client.Object) *history.History { return s.history(object, false) }

// Show puts an object's versions into the evidence, where nothing rests on them.
func (s *Scene) Show(object client.Object) { s.history(object, true) }

func (s *Scene) history(object client.Object, gaps bool) *history.History {
	kind, err := s.Client.GroupVersionKindFor(object)
	s.Must(err, "finding the kind of "+object.GetName())
	mapping, err := s.Client.RESTMapper().RESTMapping(kind.GroupKind(), s.Plane.Stored(kind).Version)
	s.Must(err, "finding the resource of "+kind.Kind)
	h, err := history.Record(s.Ctx, s.Plane.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace()), object.GetName(), gaps)
	s.Must(err, "watching "+object.GetName())
	s.histories = append(s.histories, h)
	return h
}

// record starts the recorders.
func (s *Scene) record() {
	var err error
	if s.Plane.Has(plane.AuditLog) {
		s.Log, err = audit.Tail(s.Plane.AuditPath)
		s.Must(err, "following the audit log")
	}
	s.Events, err = events.Record(s.Ctx, s.Plane.Config)
	s.Must(err, "following Events")
}

// gaps says why the evidence cannot be trusted to be complete, if it cannot.
func (s *Scene) gaps() (err error) {
	for _, h := range s.histories {
		err = errors.Join(err, h.Err())
	}
	if s.Events != nil {
		_, lost := s.Events.All()
		err = errors.Join(err, lost)
	}
	if s.Log != nil {
		_, unread := s.Log.Entries()
		if err = errors.Join(err, unread); s.Log.Damaged() > 0 {
			err = errors.Join(err, fmt.Errorf("%d line(s) of the audit log are damaged", s.Log.Damaged()))
		}
	}
	return err
}

// tidy lifts the faults, stops the recorders and, unless they are to be kept, removes the objects.
func (s *Scene) tidy(keepObjects bool) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.Timing.Setup())
	defer cancel()
	ctx, unbind := s.Plane.Bind(ctx)
	defer unbind()
	for _, f := range slices.Backward(s.deferred) {
		var returned error
		panicked := play(func() { returned = f(ctx) })
		err = errors.Join(err, returned, panicked)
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
	if !s.suite.APIServer && !s.Subject.Own() {
		patience, cancel = context.WithTimeout(ctx, s.Timing.Reaction())
		defer cancel()
	}
	return errors.Join(err, s.Client.Remove(ctx, patience))
}

// aside returns a Scene for the canary, with objects and evidence of its own.
func (s *Scene) aside() *Scene {
	return &Scene{
		Ctx: s.Ctx, Timing: s.Timing, Plane: s.Plane, Client: s.Plane.Track(), Subject: s.Subject,
		stage: s.stage, suite: s.suite, end: s.end, Secrets: s.Secrets,
	}
}
