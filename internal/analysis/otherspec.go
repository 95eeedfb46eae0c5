package analysis

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file reads how far the objects have got in a stage of a trial of another spec, and what the subject has said about them.

// SpecStage is such a stage, as it is at the end of its step.
type SpecStage struct {
	record.Step
	// Since is when the objects were given the spec of the stage, and Back says that this is the sample's again.
	Since record.Time
	Back  bool
	// AfterFault says that the stage ChangeUnderFault has done that, so that this stage is the recovery from its fault.
	AfterFault bool
	// Objects are the applied ones.
	Objects []record.Version
	// Done says that all are done, and Observed that none has an observedGeneration that is out of date.
	Done, Observed bool
	// Failures are the texts of their statuses that show a failure, whenever they were written.
	Failures []state.Field
	// Report is a failure or a wait that a status or an Event reports, and that is new in this stage.
	Report string
	// EverTold says that there is one, or that a status has had one for a while.
	EverTold bool
	// Blocker is evidence that the spec cannot work, if there is any.
	Blocker Blocker
}

// Blocker is something that the subject has run into, and has not got past.
type Blocker struct {
	Since record.Time
	// Request is nil for a line of the log.
	Request *record.Request
	Text    string
}

// Works reports whether the objects are done with nothing in their way.
func (s SpecStage) Works() bool { return s.Done && len(s.Failures) == 0 && s.Blocker.Since == 0 }

// Told reports whether the stage has a Report.
func (s SpecStage) Told() bool { return s.Report != "" }

// Object returns one that is not done, or else the first.
func (s SpecStage) Object() record.Version {
	return s.Objects[max(slices.IndexFunc(s.Objects, func(v record.Version) bool { return !v.Done }), 0)]
}

// Showing returns the object whose status has a field.
func (s SpecStage) Showing(f state.Field) record.Ref {
	return s.Objects[max(slices.IndexFunc(s.Objects, func(v record.Version) bool { return slices.Contains(state.Status(v.Object()), f) }), 0)].Ref
}

// Progress describes the status of the Object.
func (s SpecStage) Progress() string { return statusOf(s.Object()) }

// SpecStage returns a stage, if the trial came so far and its objects were accepted.
func (b *Baseline) SpecStage(r *record.Record, action record.Action) (s SpecStage, ok bool) {
	s.Step, ok = r.Step(record.Spec, action)
	applied := r.Remade
	if action == record.CreateOther {
		applied = r.Applied
	}
	if !ok || s.Obstacle != "" || len(applied) == 0 {
		return SpecStage{}, false
	}
	s.setFromEarlierStages(r)
	values, latest := patchedTexts(r.OtherSpec().Patch), r.Latest(s.Ended)
	var signature FaultSignature
	if s.AfterFault || action == record.ChangeUnderFault {
		signature = SignatureOf(r)
	}
	for _, value := range values {
		signature.names = append(signature.names, phrases(value)...)
	}
	s.Done, s.Observed = true, true
	for _, object := range applied {
		v := latest[object.UID]
		v.Ref = object
		observed, says := v.Observed()
		s.Done, s.Observed = s.Done && v.Done && !v.Gone, s.Observed && (!says || observed >= v.Object().GetGeneration())
		s.Objects, s.Failures = append(s.Objects, v), append(s.Failures, b.FailuresIn(v, signature)...)
	}
	s.Failures = slices.DeleteFunc(s.Failures, func(f state.Field) bool { return !f.Text }) // a count may be of past failures
	s.Report, s.EverTold = b.toldIn(r, s, signature)
	s.Blocker = b.rejectedWrite(r, s.Step)
	// A reference to nothing may be optional. It is not if it keeps this create, or the fresh one before this change, from being done.
	fresh, _ := r.Step(record.Spec, record.CreateOther)
	if s.Blocker.Since == 0 && (!s.Done || !s.Observed || action == record.ChangeToOther && !r.Reached(record.Create, fresh.Ended)) {
		s.Blocker = unusableValue(r, s.Step, values)
	}
	return s, true
}

// setFromEarlierStages sets Since, Back and AfterFault.
func (s *SpecStage) setFromEarlierStages(r *record.Record) {
	s.Since = s.Began
	var previous record.Step
	for _, step := range r.Steps {
		if step.Began >= s.Began {
			break
		}
		s.Back = s.Back || step.Action == record.ChangeToOther
		if step.Action.ChangesSpec() || step.Action == record.ChangeUnderFault {
			previous = step
		}
	}
	if previous.Action == record.ChangeUnderFault {
		s.Since, s.AfterFault = previous.Began, true
	}
}

// HeldUp reports whether a change has not been carried out at the end of a stage.
func (b *Baseline) HeldUp(r *record.Record, s SpecStage) bool {
	return !s.Done || len(b.CompareWithFresh(r, s).Unapplied) > 0
}

// Applies reports whether a stage has plainly carried out its change: the objects are those of a fresh create, and nothing is reported.
func (b *Baseline) Applies(r *record.Record, s SpecStage) bool {
	if !s.Works() || s.Told() {
		return false
	}
	c := b.CompareWithFresh(r, s)
	return len(c.Unapplied) == 0 && c.Undecided == ""
}

// MayIgnore reports whether careful maintainers may leave the objects as they are after a change of a given one. A Secret, a class or a
// template is often read only when an object is made. A ConfigMap is expected to be followed.
func MayIgnore(otherSpec record.Fault) bool {
	return otherSpec.OfGiven && otherSpec.Object.Resource != "configmaps"
}

// toldIn returns the Report of a stage, and its EverTold.
func (b *Baseline) toldIn(r *record.Record, s SpecStage, e FaultSignature) (report string, ever bool) {
	earlier := map[string]bool{}
	isNew := func(f state.Field, at record.Time) bool {
		gist := f.Path + " " + state.MaskNumbers(f.Value)
		earlier[gist] = earlier[gist] || at < s.Began
		return !earlier[gist] && !strings.Contains(f.Value, conflictMessage)
	}
	waits := func(f state.Field) bool {
		return f.Text && b.isUnusual(f, e) && lackWords.MatchString(spacedWords(f.Value))
	}
	for _, object := range s.Objects {
		var said []state.Field
		for _, v := range r.Until(s.Ended) {
			if v.UID != object.UID {
				continue
			}
			var failures []state.Field
			if v.At >= s.Began { // of earlier versions it only matters what they have said
				failures = b.FailuresIn(v, e)
			}
			said = nil
			for _, f := range state.Status(v.Object()) {
				if isNew(f, v.At) && (slices.Contains(failures, f) || waits(f)) {
					said, ever = append(said, f), true
				}
			}
		}
		for _, event := range r.Events {
			f := eventField(event)
			isFresh := event.At <= s.Ended && event.Regards(object.Ref) && isNew(f, event.At)
			if isFresh && (event.Warning && b.isUnusual(f, e) || b.eventReportsFault(event, e) || waits(f)) {
				said, ever = append(said, state.Field{Path: "the Event " + event.Reason, Value: event.Message}), true
			}
		}
		report = cmp.Or(report, strings.ReplaceAll(fieldsText(said[:min(len(said), maxSaid)]), "\n", "; "))
	}
	return report, ever
}

// rejectedWrite returns a write of a step that the server has turned down for its content.
func (b *Baseline) rejectedWrite(r *record.Record, s record.Step) Blocker {
	return firstLasting(r, s, func(request record.Request) bool {
		return b.isRejectedWrite(request) && !request.Removes() && !request.Connects()
	})
}

// complaint matches a line of a log which says that something does not exist, or cannot be used.
var complaint = regexp.MustCompile(`\b(not found|not exist|no such|invalid|failed to|unable to|cannot)\b`)

// unusableValue returns a request of a step for an object that one of the values names and that does not exist. A read from a cache is no
// request, so a line of the log that complains of one of the values counts too.
func unusableValue(r *record.Record, s record.Step, values []string) Blocker {
	if found := firstLasting(r, s, func(request record.Request) bool {
		return request.Status == http.StatusNotFound && request.Verb == "get" && slices.Contains(values, path.Base(request.Target))
	}); found.Since > 0 {
		return found
	}
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, "")
	}
	withoutValues := strings.NewReplacer(pairs...) // an image in the domain invalid is no complaint
	for _, p := range r.Processes {
		for _, line := range p.Output {
			names := func(value string) bool { return strings.Contains(line.Text, value) }
			if line.At >= s.Began && line.At <= s.Ended && slices.ContainsFunc(values, names) && complaint.MatchString(spacedWords(withoutValues.Replace(line.Text))) {
				return Blocker{Since: line.At, Text: "it logs " + printable.Cut(line.Text, 400)}
			}
		}
	}
	return Blocker{}
}

// firstLasting returns the first of the lastingFailures of a step.
func firstLasting(r *record.Record, s record.Step, failed func(record.Request) bool) Blocker {
	open := lastingFailures(r, record.Period{From: s.Began, To: s.Ended}, failed)
	if len(open) == 0 {
		return Blocker{}
	}
	first := open[0]
	text := fmt.Sprintf("%s %s is answered %d %s", first.Call, first.Target, first.Status, printable.Cut(first.Reply, 400))
	return Blocker{Since: first.At, Request: &first, Text: strings.TrimSpace(text)}
}

// leastName is the length below which a text could be in a line of a log by chance.
const leastName = 6

// patchedTexts returns the texts that a JSON Patch writes, and that may be names.
func patchedTexts(patch string) (texts []string) {
	var operations []struct{ Value any }
	_ = json.Unmarshal([]byte(patch), &operations) // the workload's update has no patch
	for _, operation := range operations {
		workload.RewriteTexts(operation.Value, func(text string) any {
			if len(text) >= leastName {
				texts = append(texts, text)
			}
			return text
		})
	}
	return texts
}
