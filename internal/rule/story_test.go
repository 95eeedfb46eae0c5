package rule

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// The tests' operator makes the ConfigMap c for the Widget w, which is applied at second 1. A story is what happens in one
// of its runs, with times in seconds.
type story []beat

type beat func(*record.Record)

var (
	terms   = analysis.Terms{Tell: 15 * time.Second, Recover: time.Minute, Quiet: 1500 * time.Millisecond, Linger: 5 * time.Second, Hold: 10 * time.Second, Lag: time.Second}
	theW    = record.Ref{Resource: "widgets", Kind: "Widget", Namespace: "ns", Name: "w", UID: "w"}
	creates = record.Call{Verb: "create", Resource: "configmaps"}
)

func seconds(s float64) record.Time { return record.Time(s * float64(time.Second)) }

func (s story) with(more ...beat) story { return slices.Concat(s, more) }

func (s story) record() *record.Record {
	r := &record.Record{Name: "clean.1", Applied: []record.Ref{theW}, Processes: []record.Process{{Began: 1}}}
	for _, b := range (story{step(record.Create, record.Start, 0.1, 1), step(record.Create, record.Submit, 1, 1), widget(1, "")}).with(s...) {
		b(r)
	}
	slices.SortStableFunc(r.Versions, func(a, b record.Version) int { return cmp.Compare(a.At, b.At) })
	slices.SortStableFunc(r.Requests, func(a, b record.Request) int { return cmp.Compare(a.At, b.At) })
	r.End = r.Steps[len(r.Steps)-1].Ended
	return r
}

func step(phase record.Phase, action record.Action, began, ended float64) beat {
	return func(r *record.Record) {
		r.Steps = append(r.Steps, record.Step{Phase: phase, Action: action, Began: seconds(began), Ended: seconds(ended)})
	}
}

// The kinds of fault that stories use. Each Sentence has a place for what the fault hits.
var (
	refusedFault   = record.Fault{Kind: "refused", Sentence: "%s is refused (403)", Traits: record.Traits{Lasting: true}, Status: http.StatusForbidden}
	failingFault   = record.Fault{Kind: "failing", Sentence: "%s fails (500)", Traits: record.Traits{Lasting: true}, Status: http.StatusInternalServerError}
	throttledFault = record.Fault{Kind: "throttled", Sentence: "%s is throttled (429)", Traits: record.Traits{Lasting: true}, Status: http.StatusTooManyRequests}
	conflictFault  = record.Fault{Kind: "conflict", Sentence: "%s meets a conflict (409), once", Status: http.StatusConflict}
	lostReplyFault = record.Fault{Kind: "lost-reply", Sentence: "%s is applied but its reply is lost, once"}
	killedFault    = record.Fault{Kind: "killed", Sentence: "the subject is killed just after %s"}
	delayedFault   = record.Fault{Kind: "delayed", Sentence: "%s lags", Lag: time.Second}
	missingFault   = record.Fault{Kind: "missing", Sentence: "%s is missing", Traits: record.Traits{Lasting: true, Withholds: true}}
	deletedFault   = record.Fault{Kind: "deleted", Sentence: "%s is deleted", Traits: record.Traits{HitsChild: true}}
	changedFault   = record.Fault{Kind: "changed", Sentence: "%s is changed", Traits: record.Traits{HitsChild: true}}
	expiredFault   = record.Fault{Kind: "expired", Sentence: "%s goes silent and expires (410)", Traits: record.Traits{EndsWatches: true}}
)

// fire adds a fault that fires at a time, unless the record has one at that place already. It returns the fault's number, counted from 1.
func fire(r *record.Record, f record.Fault, site record.Site, target string, at float64) int {
	if i := slices.IndexFunc(r.Faults, func(other record.Fault) bool { return other.Place == site.Place }); i >= 0 {
		return i + 1
	}
	f.Site, f.Sentence, f.Fired = site, fmt.Sprintf(f.Sentence, target), seconds(at)
	if site.Phase == record.Remake {
		f.Lag *= 3
	}
	r.Name, r.Faults = site.Place+"."+f.Kind, append(r.Faults, f)
	return len(r.Faults)
}

// fault is a request that a fault hits. The first such request fires the fault.
func fault(phase record.Phase, call record.Call, f record.Fault, at float64) beat {
	return func(r *record.Record) {
		number := fire(r, f, record.Site{Place: string(phase) + "." + call.Slug(), Phase: phase, Call: call}, call.String(), at)
		r.Requests = append(r.Requests, record.Request{
			At: seconds(at), Call: call, Target: "ns/c", Status: http.StatusForbidden, Injected: true, Fault: number, Informer: call.Verb == "watch",
			Reply: "configmaps is forbidden: the user cannot create this resource",
		})
	}
}

// upset fires a fault that hits no call.
func upset(phase record.Phase, what string, f record.Fault, ref record.Ref, at float64) beat {
	return func(r *record.Record) {
		fire(r, f, record.Site{Place: string(phase) + "." + what, Phase: phase, Object: ref}, what, at)
	}
}

// lifted ends the fault that was added last.
func lifted(at float64) beat {
	return func(r *record.Record) {
		f := &r.Faults[len(r.Faults)-1]
		f.Lifted = seconds(at)
		step(f.Phase, record.Lift, at, at)(r)
	}
}

// object is a version of an object, with more fields in YAML. metadata is the rest of its metadata.
func object(at float64, ref record.Ref, metadata, fields string) beat {
	return func(r *record.Record) {
		v := record.Version{At: seconds(at), Ref: ref, Done: r.IsApplied(ref.UID) && strings.Contains(fields, "phase: Ready")}
		text := fmt.Sprintf("{kind: %s, metadata: {namespace: %q, name: %s, %s}, %s}", ref.Kind, ref.Namespace, ref.Name, metadata, fields)
		if err := yaml.Unmarshal([]byte(text), &v.Content); err != nil {
			panic(err)
		}
		r.Versions = append(r.Versions, v)
	}
}

func widget(at float64, status string) beat {
	return object(at, theW, "finalizers: [f]", "status: {"+status+"}")
}

func ready(at float64) beat { return widget(at, "phase: Ready") }

func configMap(name string) record.Ref {
	return record.Ref{Resource: "configmaps", Kind: "ConfigMap", Namespace: "ns", Name: name, UID: types.UID(name)}
}

// child is the subject creating a ConfigMap.
func child(at float64, name, fields string) beat {
	return func(r *record.Record) {
		request(at, creates, "ns/"+name, http.StatusCreated)(r)
		object(at, configMap(name), "", fields)(r)
	}
}

// owned is a child that the Widget owns, with more metadata.
func owned(at float64, ref record.Ref, metadata string) beat {
	return func(r *record.Record) {
		request(at, record.Call{Verb: "create", Resource: ref.Resource}, ref.Target(), http.StatusCreated)(r)
		object(at, ref, "ownerReferences: [{uid: w}], "+metadata, "")(r)
	}
}

func gone(at float64, uid types.UID) beat {
	return func(r *record.Record) {
		for _, v := range slices.Backward(r.Versions) {
			if v.UID == uid {
				v.At, v.Gone = seconds(at), true
				r.Versions = append(r.Versions, v)
				return
			}
		}
	}
}

func request(at float64, call record.Call, target string, status int) beat {
	return func(r *record.Record) {
		r.Requests = append(r.Requests, record.Request{At: seconds(at), Call: call, Target: target, Status: status, Informer: call.Verb == "watch"})
	}
}

func event(at float64, about record.Ref, warning bool, message string) beat {
	return func(r *record.Record) {
		r.Events = append(r.Events, record.Event{At: seconds(at), About: about, Warning: warning, Reason: "Reason", Message: message})
	}
}

func restarts(at float64) beat {
	return func(r *record.Record) { r.Processes = append(r.Processes, record.Process{Began: seconds(at)}) }
}

// says is output of the last process.
func says(at float64, output string) beat {
	return func(r *record.Record) {
		p := &r.Processes[len(r.Processes)-1]
		for line := range strings.SplitSeq(output, "\n") {
			p.Output = append(p.Output, record.Line{At: seconds(at), Text: line})
		}
	}
}

func exits(at float64, code, signal int) beat {
	return func(r *record.Record) {
		r.Processes[len(r.Processes)-1].Exit = &record.Exit{At: seconds(at), Code: code, Signal: signal}
	}
}

// every repeats a beat so many times, a gap apart.
func every(first, gap float64, times int, one func(at float64) beat) beat {
	return func(r *record.Record) {
		for i := range times {
			one(first + gap*float64(i))(r)
		}
	}
}

var (
	// created is a sound create, and deletion the steps of a delete.
	created = story{
		child(1.1, "c", "data: {size: one}"), request(1.2, record.Call{Verb: "patch", Resource: "widgets/status"}, "ns/w", http.StatusOK), ready(1.2),
		step(record.Create, record.Reach, 1, 1.2), step(record.Create, record.Settle, 1.2, 3),
	}
	deletion = story{step(record.Delete, record.Submit, 3, 3), step(record.Delete, record.Reach, 3, 3.2), step(record.Delete, record.Settle, 3.2, 5)}
	clean    = created.with(deletion...).with(gone(3.1, "c"), gone(3.2, "w"))
	// refused is a lasting fault on the create of the ConfigMap.
	refused = story{fault(record.Create, creates, refusedFault, 1.1)}
)

// verdicts is a table of stories, each with the ids of the violations that it has.
type verdicts map[string]struct {
	story story
	want  string
}

// check judges each story by all rules, after clean runs that went as usual.
func (table verdicts) check(t *testing.T, usual story, idle ...beat) {
	table.checkOn(t, terms, usual, idle)
}

// checkStrict is check at the level strict.
func (table verdicts) checkStrict(t *testing.T, usual story, idle ...beat) {
	strict := terms
	strict.Strict = true
	table.checkOn(t, strict, usual, idle)
}

// learn takes what the subject does with nothing applied besides its usual story.
func learn(terms analysis.Terms, usual, idle story) *Judge {
	alone := idle.with(step(record.Create, record.Rest, 1, 12), func(r *record.Record) {
		r.Applied, r.Versions = nil, r.Versions[1:]
	})
	return NewJudge(terms, analysis.CleanRuns{First: usual.record(), Second: usual.record(), Idle: alone.record(), Long: usual.record()})
}

func (table verdicts) checkOn(t *testing.T, terms analysis.Terms, usual, idle story) {
	b := learn(terms, usual, idle)
	for name, c := range table {
		t.Run(name, func(t *testing.T) {
			var ids []string
			for _, v := range b.Judge(c.story.record(), 0).Violations {
				ids = append(ids, v.ID())
				NewWithT(t).Expect(v.Headline).NotTo(BeEmpty(), "%s needs a Headline", v.ID())
			}
			NewWithT(t).Expect(strings.Join(ids, " ")).To(Equal(c.want))
		})
	}
}

func TestTheUsualRunBreaksNoRule(t *testing.T) { verdicts{"clean": {clean, ""}}.check(t, clean) }
