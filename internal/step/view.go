package step

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/subject"
)

// view is what a scenario's condition sees at a moment.
type view struct {
	d *director
	moment
	// marked has marks in place of the objects' secrets, for people to read.
	marked bool
}

func (d *director) viewAt(m moment) view { return view{d: d, moment: m} }

// stored returns the objects that exist.
func (v view) stored() map[types.UID]object {
	j := v.d.recorder.journal
	all := maps.Clone(j.originals)
	for _, c := range j.read() {
		if c.revision > v.revision {
			break
		} else if all[c.GetUID()] = c.object; c.gone {
			delete(all, c.GetUID())
		}
	}
	return all
}

// objects returns those that are ours, in a steady order. What the plane had to begin with is not.
func (v view) objects() []object {
	ours, made, originals := v.d.recorder.ownership(), map[types.UID]bool{}, v.d.recorder.journal.originals
	for _, o := range v.d.objects.all() {
		made[o.GetUID()] = true
	}
	all := slices.DeleteFunc(slices.Collect(maps.Values(v.stored())), func(o object) bool {
		return !ours(o) || !made[o.GetUID()] && originals[o.GetUID()] == o
	})
	slices.SortFunc(all, func(a, b object) int { return cmp.Compare(a.ref().String(), b.ref().String()) })
	return all
}

func (v view) content(o object) map[string]any {
	if !v.marked {
		return o.Object
	}
	shown := o.DeepCopy()
	shown.SetManagedFields(nil)
	v.d.Secrets.Learn(shown)
	return v.d.Secrets.Object(shown, v.d.Key)
}

func (v view) Object() map[string]any {
	last, _ := v.d.current(v.d.last)
	if o, exists := v.stored()[last.GetUID()]; exists {
		return v.content(o)
	}
	return nil
}

func (v view) Objects() (all []map[string]any) {
	for _, o := range v.objects() {
		all = append(all, v.content(o))
	}
	return all
}

func (v view) Events() (all []scenario.Event) {
	for _, e := range v.d.now.Events {
		event := scenario.Event{
			At: e.At.Seconds(), Type: corev1.EventTypeNormal, Reason: e.Reason, Message: e.Message, Count: e.Repeats + 1,
			InvolvedObject: scenario.ObjectRef{Kind: e.About.Kind, Namespace: e.About.Namespace, Name: e.About.Name},
		}
		if e.Warning {
			event.Type = corev1.EventTypeWarning
		}
		if e.At <= v.at {
			all = append(all, event)
		}
	}
	return all
}

// Audit has the requests of the subject and of the step watch.
func (v view) Audit() (all []scenario.AuditEntry) {
	entries, err := v.d.Log.Entries()
	v.d.Must(err, "reading the audit log")
	for _, e := range entries.Requests() {
		request, at := audit.RequestOf(e), v.d.recorder.at(e.RequestReceivedTimestamp.Time)
		subjects := slices.ContainsFunc(v.d.Subject.Programs, func(p *subject.Program) bool { return p.User != "" && p.User == request.User })
		if at > v.at || !subjects && e.UserAgent != watcher {
			continue
		}
		entry := scenario.AuditEntry{At: at.Seconds(), Verb: e.Verb, RequestURI: e.RequestURI, Annotations: map[string]string{}}
		if maps.Copy(entry.Annotations, e.Annotations); e.ObjectRef != nil {
			entry.ObjectRef = scenario.ResourceRef{
				APIGroup: e.ObjectRef.APIGroup, Resource: request.Resource, Subresource: request.Subresource, Namespace: request.Namespace, Name: request.Name,
			}
		}
		if status := e.ResponseStatus; status != nil {
			entry.ResponseStatus = scenario.ResponseStatus{Code: request.Code, Reason: string(status.Reason), Message: status.Message}
		}
		all = append(all, entry)
	}
	return all
}

func (v view) Calls() (all []scenario.Call) {
	for _, request := range v.d.now.Requests {
		if request.At > v.at {
			break
		}
		call := scenario.Call{At: request.At.Seconds(), Service: request.Service, Target: request.Target, Status: request.Status, Injected: request.Injected}
		if request.Outside() {
			call.Method, call.Path = request.Verb, request.Resource
		} else {
			call.Verb, call.Resource = request.Verb, request.Resource
			call.Namespace, call.Name = request.Object()
		}
		all = append(all, call)
	}
	return all
}

func (v view) Since() float64 { return v.d.acted.Seconds() }

func (v view) Fired() (n int) {
	if v.d.now.FiredBy(v.at) {
		for _, i := range v.d.servers.injections {
			n += i.Fired()
		}
	}
	return n
}

func (v view) Done() bool {
	stored := v.stored()
	return !slices.ContainsFunc(v.d.applied(), func(applied object) bool {
		o, exists := stored[applied.GetUID()]
		if !exists {
			return true
		}
		holds, _, err := v.d.objects.done.Holds(o.Unstructured)
		v.d.Must(err, "evaluating done")
		return !holds || v.d.phase == record.Update && !record.Version{Content: o.Object, Done: true}.Reached(record.Update)
	})
}

func (v view) Gone() bool {
	stored := v.stored()
	return !slices.ContainsFunc(v.d.applied(), func(applied object) bool { return stored[applied.GetUID()].Unstructured != nil })
}

func (v view) Told() bool                { return v.d.Baseline.Told(v.d.now, v.at) }
func (v view) Failures() []string        { return v.d.Baseline.Failures(v.d.now, v.at) }
func (v view) Effects() scenario.Effects { return v.d.Baseline.Effects(v.d.now, v.at) }

// Violations are those up to the present, whatever the moment: none is ever made good.
func (v view) Violations() []scenario.Violation {
	if d := v.d; d.judged != d.now {
		d.judged, d.violations = d.now, nil
		for _, found := range d.Baseline.Evident(d.now) {
			d.violations = append(d.violations, scenario.Violation{Rule: found.Rule.Name, About: found.About(), Disputed: found.Disputed != "", Got: found.Got})
		}
	}
	return v.d.violations
}
