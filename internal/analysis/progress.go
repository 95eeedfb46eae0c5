package analysis

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file says how far the applied objects have got.

// The most bytes of one part of a status, and of all its parts, that a finding quotes.
const (
	maxStatusPart = 200
	maxStatus     = 500
)

// ObjectBehind returns an applied object that is behind at a moment. Of several, or if there is none, it returns the one that the Fault concerns most.
func ObjectBehind(r *record.Record, phase record.Phase, at record.Time) record.Version {
	latest, applied := r.Latest(at), r.AppliedIn(phase)
	if behind := slices.DeleteFunc(slices.Clone(applied), func(ref record.Ref) bool { return latest[ref.UID].Reached(phase) }); len(behind) > 0 {
		applied = behind
	}
	ref := applied[0]
	if len(applied) > 1 {
		ref = mostConcerned(r, applied)
	}
	v := latest[ref.UID]
	v.Ref = ref
	return v
}

// mostConcerned returns the applied object that the Fault has hit, or that owns what it has hit. A child that was never made has no
// owner, so then it returns the object with the longest name that is a part of the child's.
func mostConcerned(r *record.Record, applied []record.Ref) record.Ref {
	hit := record.Request{Call: record.Call{Resource: r.Fault.Victim.Resource}, Target: r.Fault.Victim.Target()}
	if hits := r.Hits(); len(hits) > 0 {
		hit = hits[0]
	}
	for _, ref := range applied {
		if hit.Names(ref) || slices.ContainsFunc(r.Versions, func(v record.Version) bool { return hit.Names(v.Ref) && Owns(ref, v) }) {
			return ref
		}
	}
	shared := func(ref record.Ref) int {
		return len(ref.Name) * min(strings.Count(path.Base(hit.Target), ref.Name), 1)
	}
	return slices.MaxFunc(applied, func(a, b record.Ref) int { return shared(a) - shared(b) })
}

var oneWord = regexp.MustCompile(`^\pL+$`)

// StatusFingerprint is the same for two objects that are stuck in the same way: it has the status, less its sentences, numbers and names.
// Having no status says nothing about the way, so that is alike only under faults in the same place.
func StatusFingerprint(r *record.Record, phase record.Phase, at record.Time) string {
	v := ObjectBehind(r, phase, at)
	text, fields := string(phase)+" "+v.Kind, state.Status(v.Object())
	if len(fields) == 0 {
		return text + " at " + r.Fault.Place
	}
	for _, field := range fields {
		text += " " + field.Path
		if oneWord.MatchString(field.Value) {
			text += "=" + field.Value
		}
	}
	return text
}

// DescribeProgress describes how far the applied objects have got at a moment.
func DescribeProgress(r *record.Record, phase record.Phase, at record.Time) string {
	v := ObjectBehind(r, phase, at)
	text := statusOf(v)
	switch {
	case v.Gone:
		return v.Title() + " is gone"
	case phase == record.Delete:
		text += ", and the finalizers [" + strings.Join(v.Object().GetFinalizers(), " ") + "]"
	case phase.IsUpdate():
		text += fmt.Sprint(", at the generation ", v.Object().GetGeneration())
	case v.WhyNot != "" && r.Clean():
		text += ", on which done gives: " + v.WhyNot
	}
	return text
}

func statusOf(v record.Version) string {
	parts := StatusParts(v)
	if len(parts) == 0 {
		return v.Title() + " has no status"
	}
	for i, part := range parts {
		parts[i] = printable.Cut(strings.Join(strings.Fields(part), " "), maxStatusPart)
	}
	return v.Title() + " has " + printable.Cut(strings.Join(parts, ", "), maxStatus)
}

// StatusParts words each condition of a status, and each other field but the times, such as "Ready=False (Progressing)". The parts that
// matter come first: Ready, then the conditions that agree with whether the object is done, then single words such as a phase.
func StatusParts(v record.Version) (parts []string) {
	rank := func(c metav1.Condition) int {
		if c.Type == "Ready" {
			return 0
		} else if v.Done != (c.Status == metav1.ConditionTrue) {
			return 3
		} else if v.Done && !healthyName.MatchString(spacedWords(c.Type)) { // such as Created, beside Succeeded
			return 2
		}
		return 1
	}
	conditions := slices.DeleteFunc(conditionsOf(v), func(c metav1.Condition) bool { return c.Type == "" || c.Status == "" })
	slices.SortStableFunc(conditions, func(a, b metav1.Condition) int { return rank(a) - rank(b) })
	for _, c := range conditions {
		part := c.Type + "=" + string(c.Status)
		if why := strings.Trim(c.Reason+": "+c.Message, ": "); why != "" {
			part += " (" + why + ")"
		}
		parts = append(parts, part)
	}
	var others []string
	for _, f := range state.Status(v.Object()) {
		listed := slices.ContainsFunc(conditions, func(c metav1.Condition) bool { return strings.HasPrefix(f.Path, "status.conditions["+c.Type+"]") })
		switch part := strings.TrimPrefix(f.Path, "status.") + "=" + f.Value; {
		case listed || f.Value == "" || state.MaskIDsAndTimes(f.Value) == "<time>":
		case oneWord.MatchString(f.Value) && strings.Count(f.Path, ".") == 1 && !strings.Contains(f.Path, "["):
			parts = append(parts, part)
		default:
			others = append(others, part)
		}
	}
	return append(parts, others...)
}

// DescribeClaim says in a few words how the applied objects claim to be at the end of a phase, as in "Website hello says Ready".
func DescribeClaim(r *record.Record, phase record.Phase, at record.Time) string {
	v := ObjectBehind(r, phase, at)
	if phase == record.Delete {
		return v.Title() + " is gone"
	}
	word, _ := FieldOf(v.Content, "/status/phase").(string)
	if parts := StatusParts(v); len(parts) > 0 {
		first, _, _ := strings.Cut(parts[0], " ")
		if condition, isTrue := strings.CutSuffix(first, "=True"); isTrue {
			word = condition
		}
	}
	return v.Title() + " says " + cmp.Or(word, "that it is "+phase.Goal())
}

// WriteOf returns the subject's request that has stored a version, or nil if there is none.
func WriteOf(r *record.Record, v record.Version) *record.Request {
	for _, request := range slices.Backward(r.Requests) {
		if request.At <= v.At && request.Writes() && request.Succeeded() && request.Names(v.Ref) {
			return &request
		}
	}
	return nil
}

// CreateOf returns the subject's request that has made the object of a fact, or nil if there is none.
func CreateOf(r *record.Record, fact state.Fact) *record.Request {
	for _, v := range r.Versions {
		if v.Kind == fact.Kind && state.NameOf(v.Object()) == fact.Name {
			return WriteOf(r, v)
		}
	}
	return nil
}
