package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/process/stall"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/timing"
)

// Recorder makes the record of a trial, from all its sources, whenever it is asked.
type Recorder struct {
	// StepsRun counts the steps of the trial that have been begun.
	StepsRun int

	name      string
	session   *stage.Session
	clock     timing.Clock
	servers   *Servers
	objects   *Objects
	restarter *Restarter
	journal   *journal
	marker    *marker

	// zero is the start of the trial, on its clock.
	zero          time.Time
	faults        []*Fault
	steps         []record.Step
	blockedByRBAC bool
	// declaresGeneration is the record's field of that name.
	declaresGeneration []string
}

func startRecorder(ctx context.Context, e *Env) (*Recorder, error) {
	origin, err := e.Plane.Revision(ctx)
	if err != nil {
		return nil, err
	}
	r := &Recorder{
		name: e.Setup.Name, session: e.Session, clock: e.Clock, servers: e.Servers, objects: e.Objects, restarter: e.Restarter, faults: e.Faults,
		zero: e.Clock.Now(), journal: newJournal(e.Plane, origin), marker: newMarker(e.Session, e.DigestKey, e.Objects),
	}
	e.CountFrom(e.Plane.Clock.Wall(r.zero)) // so that the evidence and the record give an event the same time
	e.Collect(r.evidence)
	e.Collect(e.Servers.evidence)
	e.Defer(func(ctx context.Context) error {
		return errors.Join(r.followWritten(ctx, r.requests()), r.journal.close(ctx, e.Client, r.ownership()))
	})
	resources := slices.AppendSeq(slices.Clone(e.Follow), maps.Keys(e.Baseline.Written))
	for _, applied := range e.Objects.Applied {
		resources = append(resources, applied.Resource)
	}
	if e.Judged && e.Objects.Scheduler != nil { // the faults on pods are planned from them
		resources = append(resources, "pods")
	}
	return r, r.Follow(ctx, resources...)
}

// Follow has the objects of resources recorded, from the start of the trial.
func (r *Recorder) Follow(ctx context.Context, resources ...string) error {
	for _, resource := range resources {
		if err := r.journal.follow(ctx, resource); err != nil {
			return fmt.Errorf("recording: %w", err)
		}
	}
	return nil
}

// followWritten follows the resources that the subject's requests, or a step's command, have written.
func (r *Recorder) followWritten(ctx context.Context, requests []record.Request) error {
	written := (&record.Record{Requests: requests}).Written()
	maps.Copy(written, (&record.Record{Requests: r.servers.commandRequests()}).Written())
	return r.Follow(ctx, slices.Collect(maps.Keys(written))...)
}

// At turns a moment of the wall clock into one of the record.
func (r *Recorder) At(wall time.Time) record.Time { return max(r.clock.At(wall).Sub(r.zero), 1) }

// Periods turns stalls into times of the record.
func (r *Recorder) Periods(stalls []stall.Stall) (periods []record.Period) {
	for _, s := range stalls {
		end := r.At(s.To) // what was skipped meanwhile was not lost
		periods = append(periods, record.Period{From: max(end-s.To.Sub(s.From), 1), To: end})
	}
	return periods
}

func (r *Recorder) now() record.Time { return max(r.clock.Now().Sub(r.zero), 1) }

func (r *Recorder) begin(step record.Step) {
	step.Began = r.now()
	step.Ended = step.Began
	r.steps = append(r.steps, step)
}

// noteSkip adds to the time that the present step has skipped.
func (r *Recorder) noteSkip(d time.Duration) { r.steps[len(r.steps)-1].Skipped += d }

// SetObstacle notes why the present step has not been accepted, or with nil that it has.
func (r *Recorder) SetObstacle(obstacle error) {
	step := &r.steps[len(r.steps)-1]
	step.Obstacle = ""
	if obstacle != nil {
		step.Obstacle = r.session.Secrets.String(obstacle.Error())
	}
}

// catchUp waits for what the watches have not brought yet.
func (r *Recorder) catchUp(ctx context.Context) error {
	if err := errors.Join(r.journal.catchUp(ctx), r.session.Events.Sync(ctx)); err != nil {
		return fmt.Errorf("recording: %w", err)
	}
	return nil
}

// CatchUpOnObjects is like Env.CatchUp, but does not wait for Events, and does not look.
func (r *Recorder) CatchUpOnObjects(ctx context.Context) error { return r.journal.catchUp(ctx) }

// snapshot returns the record so far, and makes the present the end of the last step.
func (r *Recorder) snapshot(ctx context.Context) (*record.Record, error) {
	now, err := r.gather(ctx)
	if err != nil {
		return nil, err
	}
	if len(r.steps) > 0 {
		r.steps[len(r.steps)-1].Ended = now.End
	}
	now.Steps = slices.Clone(r.steps)
	return now, nil
}

// Whole returns the record with all that a snapshot does without: the output, and where secrets stood. All of it is redacted again,
// since a secret may have become known after it was first seen.
func (r *Recorder) Whole(ctx context.Context) (*record.Record, error) {
	if err := r.catchUp(ctx); err != nil {
		return nil, err
	}
	if _, err := r.gather(ctx); err != nil { // which learns the last Secrets
		return nil, err
	}
	running := r.marker
	defer func() { r.marker = running }()
	r.marker = running.finish()
	whole, err := r.gather(ctx)
	if err != nil {
		return nil, err
	}
	whole.Steps = slices.Clone(r.steps)
	return whole, nil
}

func (r *Recorder) gather(ctx context.Context) (*record.Record, error) {
	r.restarter.noticeEnds()
	seenEvents, _ := r.session.Events.All() // before the requests that wrote them. The Stage looks for gaps
	o := r.objects
	now := &record.Record{
		Name: r.name, StepsRun: r.StepsRun, BlockedByRBAC: r.blockedByRBAC, DeclaresGeneration: r.declaresGeneration,
		Given: o.refs(o.Given), Applied: o.refs(o.Applied), Remade: o.refs(o.Remade), Copies: o.refs(o.Copies), Requests: r.requests(),
	}
	for _, program := range r.session.Subject.Programs {
		now.Needed = append(now.Needed, program.Needs()...)
	}
	if err := r.followWritten(ctx, now.Requests); err != nil {
		return nil, err
	}
	var firstFired record.Time
	for _, f := range r.faults {
		if f.Fired == 0 && f.Lag > 0 && f.Hits() > 0 { // a delay hits no call
			f.Fired, f.firedAt = r.now(), time.Now()
		}
		now.Faults, firstFired = append(now.Faults, f.Fault), cmp.Or(firstFired, f.Fired)
	}
	now.Originals, now.Versions = r.versions()
	now.Events = r.events(seenEvents, now.Requests)
	for _, l := range r.restarter.launches {
		now.Processes = append(now.Processes, r.marker.process(l, r.At, firstFired))
	}
	now.End = r.now()
	if err := r.marker.err; err != nil {
		return nil, fmt.Errorf("evaluating the workload's condition: %w", err)
	}
	return now, nil
}

// requests returns the subject's calls so far, each with the fault that has hit it. A fault fires with its first hit.
func (r *Recorder) requests() []record.Request {
	seen := r.servers.requests()
	slices.SortStableFunc(seen, func(a, b seenRequest) int { return a.seen.Compare(b.seen) })
	all := make([]record.Request, len(seen))
	for i, s := range seen {
		s.At, s.Target, s.Reply = r.At(s.seen), r.marker.identifier(s.Target), r.marker.text(s.Reply)
		s.Selector = r.marker.identifier(s.Selector)
		if s.Injected {
			f := r.servers.causeOf(s)
			s.Fault = slices.Index(r.faults, f) + 1
			if f != nil && f.Fired == 0 {
				f.Fired, f.firedAt = s.At, s.seen
			}
		}
		all[i] = s.Request
	}
	return all
}

// events keeps those that the subject wrote or, if its calls are not seen, those about our objects.
func (r *Recorder) events(all events.Events, requests []record.Request) (own []record.Event) {
	written, anonymous := map[string]bool{}, false
	for _, request := range requests {
		if request.OnEvents() && request.Writes() {
			written[request.Target], anonymous = true, anonymous || request.Anonymous
		}
	}
	var ours []record.Ref
	if !r.servers.SeesCalls() {
		ours = r.objects.refs(r.objects.All())
	}
	for _, e := range all {
		about := e.InvolvedObject
		event := record.Event{
			At: r.At(e.Seen), Warning: e.Type == corev1.EventTypeWarning, Repeats: e.Times() - 1,
			About: record.Ref{Kind: about.Kind, Namespace: about.Namespace, Name: about.Name, UID: about.UID},
		}
		if written[r.marker.identifier(path.Join(e.Namespace, e.Name))] || anonymous && e.GenerateName != "" || slices.ContainsFunc(ours, event.Regards) {
			own = append(own, r.marker.event(e, event))
		}
	}
	return own
}

func (r *Recorder) versions() (originals, versions []record.Version) {
	seen := map[types.UID]bool{}
	changes := r.journal.read()
	versions = make([]record.Version, 0, len(changes))
	for _, c := range changes {
		v := r.marker.version(c.Object)
		v.At, v.Gone = r.At(c.seen), c.gone
		original, ok := r.journal.originals[v.UID]
		if late := r.objects.late; late.Unstructured != nil && late.GetUID() == v.UID {
			original, ok = late, true
		}
		if !ok && !seen[v.UID] {
			original, ok = r.objects.givenAs(v.UID)
		}
		if ok && !seen[v.UID] {
			originals = append(originals, r.marker.version(original))
		}
		versions, seen[v.UID] = append(versions, v), true
	}
	for _, server := range r.servers.outside { // after the objects, so that no claim is seen before an effect that came first
		versions = append(versions, server.versions(r.At, r.marker.identifier)...)
	}
	slices.SortStableFunc(versions, func(a, b record.Version) int { return cmp.Compare(a.At, b.At) })
	return originals, versions
}

// Stored returns the present version of an object that is recorded, with its secrets, or nil if it does not exist.
func (r *Recorder) Stored(uid types.UID) *unstructured.Unstructured { return r.journal.present()[uid] }
