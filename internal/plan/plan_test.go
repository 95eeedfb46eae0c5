package plan

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

func api(verb, resource string) record.Call { return record.Call{Verb: verb, Resource: resource} }

// calling is a clean run that makes the calls in each of the phases.
func calling(calls []record.Call, phases ...record.Phase) *record.Record {
	r := &record.Record{Processes: []record.Process{{}}}
	for i, phase := range phases {
		at := record.Time(i + 1)
		r.Steps = append(r.Steps, record.Step{Phase: phase, Action: record.Settle, Began: at, Ended: at})
		for _, call := range calls {
			r.Requests = append(r.Requests, record.Request{At: at, Call: call})
		}
	}
	return r
}

// planOf plans from two clean runs, of a subject that does nothing while there is no object.
func planOf(first, second *record.Record) *Plan {
	return New(analysis.CleanRuns{First: first, Second: second}, &analysis.Baseline{})
}

// planWithIdle plans from a clean run, and from the run in which nothing is applied.
func planWithIdle(clean, idle *record.Record) *Plan {
	runs := analysis.CleanRuns{First: clean, Second: clean, Idle: idle, Long: clean}
	return New(runs, analysis.Learn(analysis.Terms{}, runs))
}

// only returns the plan of one planner.
func only(planner func(*Plan, cleanRuns), clean *record.Record, baseline *analysis.Baseline) *Plan {
	p := &Plan{dropped: map[string]int{}, objectSlugs: map[string]bool{}}
	planner(p, cleanRuns{clean, clean, baseline})
	return p
}

// placeOf returns a trial's name without its effect.
func placeOf(t Trial) string { return strings.TrimSuffix(t.Name, "."+t.Effect) }

// namesOf lists the trials. One that the level core leaves out has " (strict)" after its name.
func namesOf(p *Plan) (names []string) {
	for _, t := range p.Trials {
		if t.Spared != "" {
			t.Name += " (strict)"
		}
		names = append(names, t.Name)
	}
	return names
}

// stepsOf returns a trial's steps on one line: a fault as it is written in a file, an await by its milestone, and any other by its key and value.
func stepsOf(t *testing.T, p *Plan, name string) string {
	t.Helper()
	g, i := NewWithT(t), slices.IndexFunc(p.Trials, func(planned Trial) bool { return planned.Name == name })
	g.Expect(i).NotTo(Equal(-1), "%s is not among %v", name, namesOf(p))
	var words []string
	for _, s := range p.Trials[i].Steps {
		switch s := s.(type) {
		case *step.Inject:
			words = append(words, s.Fault.String())
		case *step.Await:
			words = append(words, s.Milestone)
		default:
			var node yaml.Node
			g.Expect(node.Encode(s)).To(Succeed())
			words = append(words, step.Key(s)+" "+node.Content[1].Value)
		}
	}
	return strings.Join(words, ", ")
}

func TestThePlanOfAReleaseKeepsItsTrials(t *testing.T) {
	clean := calling([]record.Call{
		api("watch", "widgets.example.com"), api("list", "secrets"), api("create", "events"), api("patch", "widgets.example.com/status"),
		api("get", "things.a.example.com"), api("get", "things.a.example.org"), {Service: "network", Verb: "POST", Resource: "/v2.0/networks"},
		{Service: "identity", Verb: "POST", Resource: "/v3/auth/tokens"},
	}, record.Create, record.Delete)
	var lines []string
	for _, planned := range planOf(clean, clean).Trials {
		lines = append(lines, planned.Name)
	}
	NewWithT(t).Expect(lines).To(ContainElements(testbed.Lines(t, "testdata/released-trials.txt")))
}

func TestTheLikeliestTrialsComeFirstAndOwnWorkLast(t *testing.T) {
	g, beat := NewWithT(t), api("update", "leases")
	clean := calling([]record.Call{beat, api("get", "secrets"), api("patch", "widgets/status"), api("create", "pods")}, record.Create, record.Delete)
	trials := planWithIdle(clean, calling([]record.Call{beat}, record.Create)).Trials
	g.Expect(trials[0].Name).To(Equal("create.create-pods.refused"))
	g.Expect(trials[len(trials)-1].Name).To(Equal("delete.patch-widgets-status.outage"), "a status ranks with own work, which gets no outage")
	others := slices.DeleteFunc(slices.Clone(trials), func(planned Trial) bool { return planned.Effect == "outage" })
	g.Expect(others[len(others)-1].Steps.Faults()[0].Fault.Call()).To(Equal(beat))
	for _, planned := range trials {
		g.Expect(planned.Spared != "").To(Equal(strings.HasPrefix(planned.Name, "delete.update-leases.")), planned.Name)
	}
}
