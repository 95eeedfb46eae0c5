package step

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/input/condition"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/trial/env"
)

// views makes what a step's condition sees at each moment.
type views struct {
	env *env.Env
	// err is why a variable could not be worked out.
	err error
	// violations are those of the record that was last judged.
	judged     *record.Record
	violations []condition.Violation
}

// view is what a condition sees at one moment.
type view struct {
	*views
	moment env.Moment
	// redacted has marks in place of the objects' secrets, for people to read.
	redacted bool
}

func (all *views) at(m env.Moment) view { return view{views: all, moment: m} }

// refresh brings in what a condition reads and a look at the record may lack.
func (all *views) refresh(ctx context.Context, c *condition.Condition) (err error) {
	e := all.env
	if c.Reads("audit") {
		if err := e.SyncAudit(); err != nil {
			return err
		}
		err = e.Look(ctx)
	}
	if err == nil && c.Reads("violations") {
		err = e.LookAtWhole(ctx)
	}
	return err
}

// show words what a condition reads at a moment. whyNot is why it has no value there, if it has none.
func (all *views) show(c *condition.Condition, m env.Moment, whyNot string) string {
	text := c.Show(view{views: all, moment: m, redacted: true})
	if whyNot != "" && !strings.HasPrefix(whyNot, "no such key") { // which the values show
		text += "; it has no value: " + whyNot
	}
	return text
}

func (v view) content(o env.Object) map[string]any {
	if v.redacted {
		return v.env.Redacted(o)
	}
	return o.Object
}

func (v view) Object() map[string]any {
	last, known := v.env.Objects.Current(v.env.Script.LastApplied)
	if !known {
		return nil
	}
	if o, exists := v.env.StoredAt(v.moment)[last.GetUID()]; exists {
		return v.content(o)
	}
	return nil
}

func (v view) Objects() (all []map[string]any) {
	for _, o := range v.env.OursAt(v.moment) {
		all = append(all, v.content(o))
	}
	return all
}

func (v view) Events() (all []condition.Event) {
	for _, e := range v.env.Record.Events {
		event := condition.Event{
			At: e.At.Seconds(), Type: corev1.EventTypeNormal, Reason: e.Reason, Message: e.Message, Count: e.Repeats + 1,
			InvolvedObject: condition.ObjectRef{Kind: e.About.Kind, Namespace: e.About.Namespace, Name: e.About.Name},
		}
		if e.Warning {
			event.Type = corev1.EventTypeWarning
		}
		if e.At <= v.moment.At {
			all = append(all, event)
		}
	}
	return all
}

// Audit has the requests of the subject and of the step watch.
func (v view) Audit() (all []condition.AuditEntry) {
	entries, err := v.env.Log.Entries()
	if err != nil {
		v.err = fmt.Errorf("reading the audit log: %w", err)
	}
	for _, e := range entries.Requests() {
		request, at := audit.RequestOf(e), v.env.Recorder.At(v.env.Plane.Clock.Wall(e.RequestReceivedTimestamp.Time))
		bySubject := slices.ContainsFunc(v.env.Subject.Programs, func(p *subject.Program) bool { return p.User != "" && p.User == request.User })
		if at > v.moment.At || !bySubject && e.UserAgent != watchUserAgent {
			continue
		}
		entry := condition.AuditEntry{At: at.Seconds(), Verb: e.Verb, RequestURI: e.RequestURI, Annotations: map[string]string{}}
		maps.Copy(entry.Annotations, e.Annotations)
		if e.ObjectRef != nil {
			entry.ObjectRef = condition.ResourceRef{
				APIGroup: e.ObjectRef.APIGroup, Resource: request.Resource, Subresource: request.Subresource, Namespace: request.Namespace, Name: request.Name,
			}
		}
		if status := e.ResponseStatus; status != nil {
			entry.ResponseStatus = condition.ResponseStatus{Code: request.Code, Reason: string(status.Reason), Message: status.Message}
		}
		all = append(all, entry)
	}
	return all
}

func (v view) Calls() (all []condition.Call) {
	for _, request := range v.env.Record.Requests {
		if request.At > v.moment.At {
			break
		}
		call := condition.Call{At: request.At.Seconds(), Service: request.Service, Target: request.Target, Status: request.Status, Injected: request.Injected}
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

func (v view) Since() float64 { return v.env.Script.Acted.Seconds() }

func (v view) Fired() (n int) {
	for _, f := range v.env.LatestFaults() {
		if f.Fired > 0 && f.Fired <= v.moment.At {
			n += f.Hits()
		}
	}
	return n
}

func (v view) Done() bool {
	stored := v.env.StoredAt(v.moment)
	return !slices.ContainsFunc(v.env.Objects.CurrentApplied(), func(applied env.Object) bool {
		o, exists := stored[applied.GetUID()]
		if !exists {
			return true
		}
		holds, _, err := v.env.Objects.Done.Holds(o.Unstructured)
		if err != nil {
			v.err = fmt.Errorf("evaluating done: %w", err)
		}
		return !holds || v.env.Phase.IsUpdate() && !record.Version{Content: o.Object, Done: true}.Reached(record.Update)
	})
}

func (v view) Gone() bool {
	stored := v.env.StoredAt(v.moment)
	return !slices.ContainsFunc(v.env.Objects.CurrentApplied(), func(applied env.Object) bool { return stored[applied.GetUID()].Unstructured != nil })
}

// Told reports whether the subject is telling of one of the latest faults.
func (v view) Told() bool {
	e := v.env
	return slices.ContainsFunc(e.LatestFaults(), func(f *env.Fault) bool {
		return e.Baseline.Told(e.Record.About(slices.Index(e.Faults, f)), v.moment.At)
	})
}

func (v view) Failures() []string { return v.env.Baseline.Failures(v.env.Record, v.moment.At) }

func (v view) Effects() condition.Effects { return v.env.Baseline.Effects(v.env.Record, v.moment.At) }

// Violations are those up to the present, whatever the moment, since none is ever made good.
func (v view) Violations() []condition.Violation {
	if v.judged != v.env.Record {
		v.judged, v.violations = v.env.Record, nil
		for _, found := range rule.Standalone(v.env.Baseline, v.env.Record) {
			v.violations = append(v.violations, condition.Violation{Rule: found.Rule.Name, About: found.About(), Disputed: found.Disputed != "", Got: found.Got})
		}
	}
	return v.violations
}

func (v view) Log() string {
	log := v.env.Restarter.Log(v.moment.At)
	if v.redacted { // before it is shortened, since half a secret cannot be recognised
		return v.env.Secrets.String(log)
	}
	return log
}

func (v view) Kept() map[string]any { return v.env.Script.Kept }
