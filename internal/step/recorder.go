package step

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/process/stall"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/spec"
)

// recorder makes the record of a trial, from all its sources, whenever it is asked.
type recorder struct {
	scene   *spec.Scene
	trial   record.Trial
	servers *servers
	objects *objects
	keeper  *keeper
	journal *journal
	marker  *marker

	zero time.Time
	// fired is when the fault first hit, and injected when it was put in place, if earlier ones have been.
	fired, injected record.Time
	steps           []record.Step
	barred          bool
	victim          record.Ref
	// cloud has the versions of the cloud's resources, and inCloud those that exist.
	cloud   []record.Version
	inCloud map[types.UID]record.Ref
}

func startRecorder(s *spec.Scene, recipe Recipe, servers *servers, objects *objects, keeper *keeper) *recorder {
	r := &recorder{
		scene: s, trial: recipe.Trial, servers: servers, objects: objects, keeper: keeper, zero: time.Now(),
		journal: newJournal(s.Plane, revision(s)), marker: newMarker(s, recipe.Key, objects),
	}
	s.Collect(r.evidence)
	s.Collect(servers.evidence)
	s.Defer(func(ctx context.Context) error {
		return errors.Join(r.follow(ctx, (&record.Record{Requests: r.requests()}).Written()), r.journal.close(ctx, s.Client, r.ownership()))
	})
	for _, applied := range objects.applied {
		s.Must(r.journal.follow(s.Ctx, applied.resource), "recording")
	}
	s.Must(r.follow(s.Ctx, recipe.Baseline.Written), "recording")
	return r
}

func (r *recorder) follow(ctx context.Context, resources map[string]bool) (err error) {
	for resource := range resources {
		err = errors.Join(err, r.journal.follow(ctx, resource))
	}
	return err
}

func (r *recorder) at(t time.Time) record.Time { return max(t.Sub(r.zero), 1) }

func (r *recorder) periods(stalls []stall.Stall) (periods []record.Period) {
	for _, s := range stalls {
		periods = append(periods, record.Period{From: r.at(s.From), To: r.at(s.To)})
	}
	return periods
}

// fire notes that a fault which hits no call has taken effect.
func (r *recorder) fire() { r.fired = r.at(time.Now()) }

func (r *recorder) begin(step record.Step) {
	step.Began = r.at(time.Now())
	step.Ended = step.Began
	r.steps = append(r.steps, step)
}

// obstruct notes why the present step has not been accepted, or with nil that it has.
func (r *recorder) obstruct(obstacle error) {
	if r.steps[len(r.steps)-1].Obstacle = ""; obstacle != nil {
		r.steps[len(r.steps)-1].Obstacle = r.scene.Secrets.String(obstacle.Error())
	}
}

// catchUp waits for what the watches have not brought yet.
func (r *recorder) catchUp() {
	r.scene.Must(errors.Join(r.journal.catchUp(r.scene.Ctx), r.scene.Events.Sync(r.scene.Ctx)), "recording")
}

// snapshot returns the record so far, and makes the present the end of the last step.
func (r *recorder) snapshot() *record.Record {
	now := r.gather()
	r.steps[len(r.steps)-1].Ended = now.End
	now.Steps = slices.Clone(r.steps)
	return now
}

// whole returns the record with all that a snapshot does without. All of it is marked again, since a secret may have become known
// after it was first seen.
func (r *recorder) whole() *record.Record {
	r.catchUp()
	r.gather() // for the last Secrets
	running := r.marker
	defer func() { r.marker = running }()
	r.marker = running.finish()
	whole := r.gather()
	whole.Steps = r.steps
	return whole
}

func (r *recorder) gather() *record.Record {
	r.keeper.notice()
	events, _ := r.scene.Events.All() // before the requests that wrote them. The Stage looks for gaps
	now := &record.Record{Trial: r.trial, Barred: r.barred, Given: r.objects.refs(r.objects.given), Applied: r.objects.refs(r.objects.applied), Requests: r.requests()}
	now.Remade, now.Victim = r.objects.refs(r.objects.remade), r.victim
	for _, program := range r.scene.Subject.Programs {
		now.Needed = append(now.Needed, program.Needs()...)
	}
	r.scene.Must(r.follow(r.scene.Ctx, now.Written()), "recording")
	if i := slices.IndexFunc(now.Requests, func(request record.Request) bool { return request.Injected && request.At >= r.injected }); i >= 0 && r.fired == 0 {
		r.fired = now.Requests[i].At
	} else if r.fired == 0 && r.trial.Fault == record.Delayed && r.servers.fired() {
		r.fired = r.at(time.Now())
	}
	now.Originals, now.Versions = r.versions()
	now.Events = r.events(events, now.Requests)
	for _, l := range r.keeper.lives {
		now.Processes = append(now.Processes, r.marker.process(l, r.at, r.fired))
	}
	now.Fired, now.End = r.fired, r.at(time.Now())
	return now
}

// requests returns the subject's calls so far. The proxy has those that never reach the audit log as well.
func (r *recorder) requests() (all []record.Request) {
	add := func(at time.Time, request record.Request) {
		request.At, request.Target, request.Reply = r.at(at), r.marker.identifier(request.Target), r.marker.text(request.Reply)
		all = append(all, request)
	}
	for _, proxy := range r.servers.proxies {
		calls := proxy.Calls()
		all = slices.Grow(all, len(calls))
		for _, c := range calls {
			request := apiRequest(c)
			request.Program, request.Denied = proxy.program.Name(), request.OnResource() && byRBAC.MatchString(c.Forbidden)
			add(c.Time, request)
		}
	}
	for _, c := range r.servers.cloudCalls() {
		add(c.Time, cloudRequest(c))
	}
	for _, c := range r.servers.serviceCalls() {
		add(c.Time, c.Request)
	}
	slices.SortStableFunc(all, func(a, b record.Request) int { return cmp.Compare(a.At, b.At) })
	return all
}

// events keeps those that the subject wrote or, if its calls are not seen, those about our objects.
func (r *recorder) events(all events.Events, requests []record.Request) (own []record.Event) {
	written, anonymous := map[string]bool{}, false
	for _, request := range requests {
		if request.OnEvents() && request.Writes() {
			written[request.Target], anonymous = true, anonymous || request.Anonymous
		}
	}
	var ours []record.Ref
	if len(r.servers.proxies) == 0 {
		ours = r.objects.refs(r.objects.all())
	}
	for _, e := range all {
		about := e.InvolvedObject
		event := record.Event{
			At: r.at(e.Seen), Warning: e.Type == corev1.EventTypeWarning, Repeats: e.Times() - 1,
			About: record.Ref{Kind: about.Kind, Namespace: about.Namespace, Name: about.Name, UID: about.UID},
		}
		if written[r.marker.identifier(path.Join(e.Namespace, e.Name))] || anonymous && e.GenerateName != "" || slices.ContainsFunc(ours, event.Regards) {
			own = append(own, r.marker.event(e, event))
		}
	}
	return own
}

func (r *recorder) versions() (originals, versions []record.Version) {
	seen := map[types.UID]bool{}
	changes := r.journal.read()
	versions = make([]record.Version, 0, len(changes)+len(r.cloud))
	for _, c := range changes {
		v := r.marker.version(c.object)
		v.At, v.Gone = r.at(c.seen), c.gone
		original, ok := r.journal.originals[v.UID]
		if late := r.objects.late; late.Unstructured != nil && late.GetUID() == v.UID {
			original, ok = late, true
		}
		if ok && !seen[v.UID] {
			originals = append(originals, r.marker.version(original))
		}
		versions, seen[v.UID] = append(versions, v), true
	}
	r.readCloud() // after the objects, so that no claim is seen before an effect that came first
	versions = append(append(versions, r.cloud...), inferred(r.servers.serviceCalls(), r.at, r.marker.identifier)...)
	slices.SortStableFunc(versions, func(a, b record.Version) int { return cmp.Compare(a.At, b.At) })
	return originals, versions
}

// readCloud notes which resources have come and gone, at the time of the last call.
func (r *recorder) readCloud() {
	if r.servers.project == nil {
		return
	}
	present, names := map[types.UID]record.Ref{}, map[types.UID]string{}
	for _, resource := range r.servers.project.Resources() {
		ref := record.Ref{Kind: "cloud " + string(resource.Kind), Name: r.marker.identifier(resource.Name), UID: types.UID(resource.ID)}
		present[ref.UID], names[ref.UID] = ref, resource.Name
	}
	if maps.Equal(present, r.inCloud) {
		return
	}
	calls := r.servers.cloud.Calls()
	at := r.at(calls[len(calls)-1].Time)
	for uid, ref := range r.inCloud {
		if _, stays := present[uid]; !stays {
			r.cloud = append(r.cloud, record.Version{At: at, Ref: ref, Gone: true})
		}
	}
	for uid, ref := range present {
		if r.inCloud[uid] != ref {
			r.cloud = append(r.cloud, record.Version{At: at, Ref: ref, Secrets: r.scene.Secrets.Find(names[uid])})
		}
	}
	r.inCloud = present
}
