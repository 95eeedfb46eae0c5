package step

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/record"
)

// This file has a scenario's steps fault and lift.

// placed is a fault that a step has put in place.
type placed struct {
	number     int
	name, text string
	call       record.Call
	injections []injection
	lifted     bool
}

func (f *placed) fired() (n int) {
	for _, i := range f.injections {
		n += i.Fired()
	}
	return n
}

// deed is a fault that hits no call, and so has fired once it is in place. Calling it undoes it.
type deed func()

func (deed) Fired() int { return 1 }
func (undo deed) Lift() { undo() }

func (d *director) inject(step scenario.Step) {
	f, servers := step.Fault, d.servers
	text, _ := yaml.Marshal(scenario.Step{Fault: f}) // it has been read from YAML
	fault := &placed{number: d.number, name: step.As, text: strings.TrimSpace(strings.TrimPrefix(string(text), "fault:")), call: f.Call()}
	d.recorder.begin(record.Step{Phase: d.phase, Action: record.Inject})
	if servers.lifted { // what the subject says from now on is about this one
		servers.injections, d.recorder.fired, d.recorder.injected = nil, 0, d.acted
		clear(d.keeper.retried)
	}
	d.Trial = record.Trial{Phase: record.Create, Call: f.Call(), Fault: cmp.Or(f.Effect, record.Refused), Target: f.Target, Nth: f.Nth}
	d.recorder.trial, servers.lifted, d.faults = d.Trial, false, append(d.faults, fault)
	before := len(servers.injections)
	switch d.Fault("from now on: %s", fault.text); {
	case f.Effect == record.Missing:
		servers.add(d.withhold(f.Object), nil)
	case f.Effect == record.HeldCache:
		servers.add(d.holdCache(f.Resource), nil)
	case f.Effect == record.Stale:
		rewind(d.player, d.phase)
	case f.Effect == record.TokenExpired && f.Service == "":
		inject(d.player, d.phase)
		servers.add(deed(func() {}), nil)
	default:
		d.hitCalls(f)
	}
	fault.injections = slices.Clone(servers.injections[before:])
}

func (d *director) hitCalls(f *scenario.Fault) {
	h := hazard{Trial: d.Trial, status: f.Status, times: f.Times, namespace: f.Namespace, name: f.Name, body: f.Body}
	if f.Effect == record.Delayed {
		terms := d.Baseline.Terms
		terms.Lag = d.Timing.Scale(f.By.Or(time.Second))
		h.lag = terms.Lag
		d.rebase(terms)
	}
	d.servers.silences = nil
	if d.servers.inject(h, d.Baseline); f.Effect.Cuts() {
		d.recorder.fire()
	}
	if f.Effect == record.Initializing {
		d.servers.cut()
	}
}

// withhold takes a given object away.
func (d *director) withhold(pattern scenario.Pattern) deed {
	o := d.objects
	i := slices.IndexFunc(o.given, func(given object) bool { return pattern.Matches(given.Unstructured) })
	if i < 0 {
		d.Broken("step %d: no given object is %s", d.number, pattern)
	}
	o.absent, d.Trial.Object = o.given[i], o.given[i].ref()
	if d.Trial.Object.UID = ""; o.created[o.absent.Unstructured] {
		o.takeAway(d.Trial.Object)
	}
	d.recorder.trial = d.Trial
	d.recorder.fire()
	return func() {
		if !o.bringBack() {
			d.Broken("step %d: %s never went missing, as a finalizer or a webhook has kept it", d.number, pattern)
		}
	}
}

func (d *director) holdCache(resource string) deed {
	hold, err := d.Plane.Proxy.Hold(schema.ParseGroupResource(resource))
	d.Must(err, "holding the cache")
	d.Defer(func(context.Context) error { hold.Release(); return nil })
	ctx, cancel := context.WithTimeout(d.Ctx, d.Timing.Probe())
	defer cancel()
	d.Must(hold.Await(ctx), "holding the cache")
	d.recorder.fire()
	return hold.Release
}

func (d *director) lift(name string) {
	// To the rules, the time for which a fault stands in the way ends with a Hold.
	d.recorder.begin(record.Step{Phase: d.phase, Action: record.Hold})
	for _, f := range d.faults {
		if !f.lifted && (name == scenario.All || name == f.name) {
			d.Fault("lifted: %s", f.text)
			for _, i := range f.injections {
				i.Lift()
			}
			f.lifted = true
		}
	}
	d.servers.lifted = !slices.ContainsFunc(d.faults, func(f *placed) bool { return !f.lifted })
}

// nearMisses words the calls that the subject has made in place of a fault's, to follow a sentence.
func (d *director) nearMisses(f *placed) string {
	var all, near []string
	for _, request := range d.now.Requests {
		if text := strings.TrimSpace(request.String() + " " + request.Target); !slices.Contains(all, text) && request.Service == f.call.Service {
			if all = append(all, text); request.Resource == f.call.Resource {
				near = append(near, text)
			}
		}
	}
	if len(near) == 0 {
		near = all
	}
	return "\nof the subject's calls, the nearest are: " + match.List(near, "none", func(text string) string { return text })
}

// watcher is the user agent of the step watch.
const watcher = "telltale-scenario"

// watch asks for a watch, as a controller would, and hangs up once that is answered.
func (d *director) watch(resource string) {
	full, err := d.Client.RESTMapper().ResourceFor(schema.ParseGroupResource(resource).WithVersion(""))
	d.Must(err, "looking up "+resource)
	root := "/apis/" + full.Group
	if full.Group == "" {
		root = "/api"
	}
	ctx, cancel := context.WithTimeout(d.Ctx, d.Timing.Prompt())
	defer cancel()
	address := d.Plane.Clientset.RESTClient().Get().AbsPath(root, full.Version, full.Resource).Param("watch", "true").Param("resourceVersion", "0").URL()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	d.Must(err, "watching "+resource)
	request.Header.Set("User-Agent", watcher)
	response, err := d.Plane.HTTP.Do(request)
	if err != nil {
		d.Must(d.Plane.Check(d.Ctx), "watching "+resource)
		d.fail("a watch of "+resource+" is answered within "+d.Timing.Prompt().String(), err.Error())
	}
	_ = response.Body.Close()
}
