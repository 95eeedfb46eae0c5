// Package step runs a trial of a sweep, or a requirement of a scenario: it performs a list of steps on a plane, and records what happens.
package step

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/spec"
)

// Recipe is all that a worker needs to run a trial.
type Recipe struct {
	Workload *workload.File
	Baseline *judge.Baseline
	Trial    record.Trial
	// Scenario is set for a scenario's requirement, whose steps take the place of a trial's.
	Scenario *Scenario `json:",omitempty"`
	// Out and Record are the output folder, and the name under which the record is saved there.
	Out, Record string
	// Key makes the digests of Secrets' values the same in all of a sweep's records, and useless without it. It is not saved.
	Key string
}

// Case returns the trial, or the scenario's requirement, as a case with no subject yet.
func (r Recipe) Case() spec.Case {
	c := spec.Case{Suite: &spec.Suite{Name: r.Workload.Name, Stepped: true, Controllers: r.Workload.Controllers(), IsPublic: r.isPublic}}
	if len(r.Workload.Apply) > 0 {
		c.Suite.Kind = r.Workload.Apply[0].GroupVersionKind()
	}
	if r.Scenario != nil {
		c.Requirement = r.requirement(c.Suite)
	} else {
		c.Requirement = &spec.Requirement{
			Name: r.Trial.Name, Level: report.SweepLevel, Sentence: r.Trial.Sentence(), Cost: r.cost(), Trial: true,
			Run: func(s *spec.Scene) { s.Must(record.Save(r.Out, r.Record, play(s, r)), "ending the trial") },
		}
	}
	// Only when its turn comes: a plan would otherwise hold the workload and the baseline once for each trial.
	c.Requirement.Recipe = func() (json.RawMessage, error) { return json.Marshal(r) }
	return c
}

// isPublic reports whether a value is a word that the rules read, or a part of the name or the kind of one of the workload's objects.
func (r Recipe) isPublic(value string) bool {
	return judge.IsKeyword(value) || value == metav1.NamespaceDefault ||
		slices.ContainsFunc(slices.Concat(r.Workload.Given, r.Workload.Apply), func(o *unstructured.Unstructured) bool {
			return strings.Contains(o.GetName(), value) || strings.Contains(o.GetNamespace(), value) || strings.EqualFold(o.GetKind(), value)
		})
}

// cost is about how long the trial takes if all is well.
func (r Recipe) cost() time.Duration {
	switch t := r.Trial; {
	case t.Fault == record.TokenExpired && !t.Call.Outside():
		return tokenOverlap
	case t.Fault == record.Refused || t.Fault == record.Missing || t.Phase == record.Remake || t.Idle || t.Long:
		return r.Baseline.Hold + 4*time.Second
	case t.Probe, t.Fault.Cuts(), t.Fault == record.Throttled && !t.Call.Outside(): // client-go waits as it is asked to
		return 6 * time.Second
	case t.Fault.Lasting() || t.Fault == record.Delayed:
		return 3 * time.Second
	}
	return time.Second
}

// Build is the engine's Builder for the recipes that Case makes.
func Build(data json.RawMessage) (spec.Case, error) {
	var r Recipe
	if err := json.Unmarshal(data, &r); err != nil {
		return spec.Case{}, err
	}
	return r.Case(), nil
}
