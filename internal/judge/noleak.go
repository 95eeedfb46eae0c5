package judge

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/record"
)

var noLeak = Rule{
	Name: "no-leak", Sentence: "no secret is leaked",
	check: func(r *record.Record, _ *Baseline) (all []Violation) {
		leak := func(place, want, where, kind string, sightings ...record.Sighting) {
			for _, s := range sightings {
				all = append(all, Violation{
					Cause: place, Proven: true, Detail: strings.TrimSpace(state.Steady(s.Secret) + " " + kind), Want: "no secret in " + want, Got: s.Secret + " is in " + where + ": " + s.Excerpt,
				})
			}
		}
		// What an object held when it was given or applied is its author's doing.
		wrote, brought := authorship(r, r.End), map[types.UID][]record.Sighting{}
		for _, original := range r.Originals {
			brought[original.UID] = original.Secrets
		}
		for _, v := range r.Versions {
			if _, known := brought[v.UID]; !known && (r.IsApplied(v.UID) || slices.Contains(r.Given, v.Ref)) {
				brought[v.UID] = v.Secrets
			}
			for _, s := range v.Secrets {
				old := slices.ContainsFunc(brought[v.UID], func(first record.Sighting) bool { return first.Secret == s.Secret })
				if r.IsApplied(v.UID) && s.Field == "status" {
					leak("status", "the status", "the status of "+v.String(), "", s)
				} else if !old && wrote(v) && v.Resource != "secrets" {
					leak("objects", "an object that is no Secret", "the "+cmp.Or(s.Field, "name")+" of "+v.String(), v.Kind, s)
				}
			}
		}
		for _, e := range r.Events {
			leak("events", "an Event", "an Event", "", e.Secrets...)
		}
		for _, p := range r.Processes {
			leak("output", "the subject's output", "the output", "", p.Secrets...)
		}
		return all
	},
}
