package trial

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/trial/step"
)

// This file reads the requirements of a scenario file as trials.

// Scenario is a scenario file with its steps read.
type Scenario struct {
	*scenario.File
	// Steps has those of each requirement, and summaries what they come to, once they have been checked.
	Steps     []step.List
	summaries []scenario.Summary
}

// LoadScenario reads a scenario file, and the files that it names.
func LoadScenario(source string) (*Scenario, error) {
	return readSteps(scenario.Load(source, rule.Names()))
}

// ParseScenario is LoadScenario for a file's content. Its paths are relative to the folder of source.
func ParseScenario(source string, data []byte) (*Scenario, error) {
	return readSteps(scenario.Parse(source, data, rule.Names()))
}

func readSteps(f *scenario.File, err error) (*Scenario, error) {
	if err != nil {
		return nil, err
	}
	sc := &Scenario{File: f}
	for i, r := range f.Requirements {
		var steps step.List
		for n := range r.Steps {
			s, failure := step.Read(&r.Steps[n], f.PlaceOf(i).At("steps", fmt.Sprint(n)))
			steps, err = append(steps, s), errors.Join(err, failure)
		}
		sc.Steps = append(sc.Steps, steps)
	}
	if err != nil {
		return nil, err
	}
	return sc, nil
}

// Objects returns all that the file gives, or that a step writes.
func (sc *Scenario) Objects() []*unstructured.Unstructured {
	return slices.Concat(sc.Given, sc.Apply, sc.UpdatedObjects(), slices.Concat(sc.Steps...).Objects())
}

// FirstApplied returns the objects that the first requirement applies.
func (sc *Scenario) FirstApplied() []*unstructured.Unstructured {
	return slices.Concat(sc.Apply, sc.Steps[0].Applies())
}

// Check refuses steps that could not work with a subject's names, and gives each resource its group.
func (sc *Scenario) Check(names scenario.Names) error {
	err := names.CheckFile(sc.File)
	for i := range sc.Requirements {
		summary, failure := sc.checkRequirement(i, names)
		sc.summaries, err = append(sc.summaries, summary), errors.Join(err, failure)
	}
	return err
}

func (sc *Scenario) checkRequirement(i int, names scenario.Names) (scenario.Summary, error) {
	r, steps, here := sc.Requirements[i], sc.Steps[i], sc.PlaceOf(i)
	c := &scenario.Checker{
		Names: names, HasRules: len(r.Rules) > 0, Objects: slices.Concat(sc.Given, steps.Applies()),
		Made: map[string]bool{}, Faults: map[string][]*scenario.Fault{},
	}
	if c.HasRules && names.APIServer {
		return c.Summary, here.At("rules").Errorf("rules are for a controller, and the subject is an apiserver")
	}
	for _, o := range sc.Given {
		c.Made[install.ID(o)] = true
	}
	for n, s := range steps {
		c.Place = here.At("steps", fmt.Sprint(n))
		if err := s.Check(c); err != nil {
			return c.Summary, err
		}
	}
	switch {
	case c.HasRules && !c.Submitted:
		return c.Summary, here.At("steps").Errorf("%s has rules, and they would have nothing to judge: it needs a step with submit", r.ID)
	case !c.HasRules && !c.CanFail:
		return c.Summary, here.At("steps").Errorf("%s could never fail: it needs a step with expect, always, never, match, noMatch, rejected or run", r.ID)
	}
	return c.Summary, nil
}

// Jobs follows Check, and returns one for each requirement. terms are those of the file's subject.
func (sc *Scenario) Jobs(terms analysis.Terms, apiserver bool) (jobs []Job) {
	for i, r := range sc.Requirements {
		w, summary := sc.File.File, sc.summaries[i]
		if len(r.Rules) == 0 {
			w.Given, w.Apply = sc.givenAndApplied(sc.Steps[i])
			w.Updates = nil
		}
		terms.Strict = r.Strict
		jobs = append(jobs, Job{
			Trial:    Trial{Name: r.ID, Sentence: r.Says, Steps: sc.Steps[i], Rules: r.Rules, Usual: r.Usual, Cost: 2*time.Second + summary.Cost},
			Workload: &w, Baseline: &analysis.Baseline{Terms: terms}, DigestKey: rand.Text(),
			Scenario: &ScenarioJob{Summary: summary, Follow: sc.Follow, FollowKinds: sc.UnknownKinds, APIServer: apiserver},
		})
	}
	return jobs
}

// givenAndApplied returns the objects that are there before the subject starts, and those that it is to act on: the applied ones of
// custom kinds or, if there is none, all. One that is to go missing counts as given, though a step applies it.
func (sc *Scenario) givenAndApplied(steps step.List) (given, applied []*unstructured.Unstructured) {
	given = slices.Clone(sc.Given)
	for _, o := range steps.Applies() {
		switch {
		case slices.ContainsFunc(given, func(other *unstructured.Unstructured) bool { return install.ID(o) == install.ID(other) }):
		case slices.ContainsFunc(steps.Faults(), func(s *step.Inject) bool { return s.Fault.Object.Matches(o) }):
			given = append(given, o)
		default:
			applied = append(applied, o)
		}
	}
	builtIn := func(o *unstructured.Unstructured) bool { return !record.CustomGroup(o.GroupVersionKind().Group) }
	if custom := slices.DeleteFunc(slices.Clone(applied), builtIn); len(custom) > 0 {
		return given, custom
	}
	return given, applied
}
