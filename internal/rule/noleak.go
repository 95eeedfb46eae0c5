package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/record"
)

var noLeak = Rule{
	Name: "no-leak", Sentence: "no secret is leaked", Standalone: true,
	check: func(r *record.Record, j *Judge) (found []Violation) {
		leak := func(place, want, where, kind string, write *record.Request, sightings ...record.Sighting) {
			for _, s := range sightings {
				if slices.ContainsFunc(j.NotSecret, func(pattern string) bool { return match.Glob(match.StarsOnly(pattern), s.Secret) }) {
					continue
				}
				v := Violation{
					Cause: place, Proven: true, Detail: strings.TrimSpace(state.MaskIDsAndTimes(s.Secret) + " " + kind), Want: "no secret in " + want, Got: s.Secret + " is in " + where + ": " + s.Excerpt,
					Headline: fmt.Sprintf("The secret %s is in %s", s.Secret, where), Symptom: state.MaskIDsAndTimes(s.Secret), Request: write,
				}
				if s.Doubtful {
					v.Disputed = "it shows a value of a Secret that may be no secret, such as a serial number or a common word"
				}
				found = append(found, v)
			}
		}
		// A secret that an object already held when it was given or applied was put there by the user. So was one that an update brings.
		wrote, brought := analysis.Authorship(r, r.End), map[types.UID][]record.Sighting{}
		for _, original := range r.Originals {
			brought[original.UID] = original.Secrets
		}
		for _, v := range r.Versions {
			if _, known := brought[v.UID]; (r.IsApplied(v.UID) || slices.Contains(r.Given, v.Ref)) && (!known || len(v.Secrets) > 0 && isUsersUpdate(r, v)) {
				brought[v.UID] = append(slices.Clip(brought[v.UID]), v.Secrets...)
			}
			for _, s := range v.Secrets {
				old := slices.ContainsFunc(brought[v.UID], func(first record.Sighting) bool { return first.Secret == s.Secret })
				if r.IsApplied(v.UID) && s.Field == "status" {
					leak("status", "the status", "the status of "+v.String(), "", analysis.WriteOf(r, v), s)
				} else if !old && wrote(v) && v.Resource != "secrets" {
					leak("objects", "an object that is no Secret", "the "+cmp.Or(s.Field, "name")+" of "+v.String(), v.Kind, analysis.WriteOf(r, v), s)
				}
			}
		}
		for _, e := range r.Events {
			leak("events", "an Event", "an Event", "", nil, e.Secrets...)
		}
		for _, p := range r.Processes {
			leak("output", "the subject's output", "the output", "", nil, p.Secrets...)
		}
		return found
	},
}

// isUsersUpdate reports whether a version has come in a step that changes the workload's objects, and the subject has not written to
// that object since the step began, except to its status.
func isUsersUpdate(r *record.Record, v record.Version) bool {
	i := slices.IndexFunc(r.Steps, func(s record.Step) bool {
		return s.Began <= v.At && v.At <= s.Ended && (s.Phase == record.Spec || s.Phase.IsUpdate() && s.Action == record.Submit)
	})
	return i >= 0 && !slices.ContainsFunc(r.RequestsIn(record.Period{From: r.Steps[i].Began, To: v.At}), func(request record.Request) bool {
		return request.Writes() && request.Resource == v.Resource && request.Names(v.Ref)
	})
}
