package sweep

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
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

func TestThePlanOfAReleaseKeepsItsTrialsAndTheirShards(t *testing.T) {
	clean := calling([]record.Call{
		api("watch", "widgets.example.com"), api("list", "secrets"), api("create", "events"), api("patch", "widgets.example.com/status"),
		api("get", "things.a.example.com"), api("get", "things.a.example.org"), {Service: "network", Verb: "POST", Resource: "/v2.0/networks"},
		{Service: "identity", Verb: "POST", Resource: "/v3/auth/tokens"},
	}, record.Create, record.Delete)
	first := share(&report.Shard{Index: 1, Count: 2}, &workload.File{}, "s", nil, false)
	var lines []string
	for _, planned := range newPlan(clean, clean, &judge.Baseline{}).trials {
		lines = append(lines, fmt.Sprint(planned.Name, " ", first(planned)))
	}
	NewWithT(t).Expect(lines).To(ContainElements(testbed.Lines(t, "testdata/released/trials.txt")))
}

func TestThePlanHasEachSteadyCallWithTheFaultsThatFitIt(t *testing.T) {
	g := NewWithT(t)
	calls := []record.Call{api("get", "/apis"), api("patch", "events"), api("watch", "pods"), api("patch", "nodes"), api("create", "pods")}
	p := newPlan(calling(calls, record.Create), calling(append(slices.Clone(calls), api("get", "nodes")), record.Create), &judge.Baseline{})
	byCall := map[string][]record.Fault{}
	for _, planned := range p.trials {
		byCall[planned.Place] = append(byCall[planned.Place], planned.Fault)
	}
	g.Expect(byCall).To(Equal(map[string][]record.Fault{
		"create.watch-pods":  {record.Refused, record.Failing, record.Delayed, record.Throttled},
		"create.patch-nodes": {record.Refused, record.Killed, record.LostReply, record.Conflict, record.Failing, record.Throttled},
		"create.create-pods": {record.Refused, record.Killed, record.LostReply, record.Failing, record.Throttled},
	}))
	g.Expect(p.unsteady).To(ConsistOf("get nodes (create)"))

	slices.Reverse(calls)
	g.Expect(newPlan(calling(calls, record.Create), calling(calls, record.Create), &judge.Baseline{}).trials).To(Equal(p.trials), "the order of calls is timing")
}

func TestEachTrialIsInOneShard(t *testing.T) {
	g, w := NewWithT(t), &workload.File{Setting: workload.Setting{Done: "true"}}
	for count := 1; count <= 7; count++ {
		owners := make([]int, 200)
		for index := 1; index <= count; index++ {
			mine := share(&report.Shard{Index: index, Count: count}, w, "s", nil, false)
			for i := range owners {
				if mine(record.Trial{Place: fmt.Sprint("create.call-", i)}) {
					owners[i]++
				}
			}
		}
		g.Expect(owners).To(HaveEach(1))
	}
	a, b := &report.Shard{Index: 1, Count: 2}, &report.Shard{Index: 2, Count: 2}
	share(a, w, "s", nil, false)
	share(b, &workload.File{Setting: workload.Setting{Done: "false"}}, "s", nil, false)
	g.Expect(a.Selection).NotTo(Equal(b.Selection))
}

// placesOf returns the trials of one fault, in order, for clean runs that make a call for the given targets. "-" has no name.
func placesOf(call record.Call, fault record.Fault, first, second string, applied ...string) string {
	run := func(targets string) *record.Record {
		r := calling(nil, record.Create)
		for _, name := range strings.Fields(targets) {
			r.Requests = append(r.Requests, record.Request{At: 1, Call: call, Target: "ns/" + name, Anonymous: name == "-"})
		}
		for _, name := range applied {
			r.Applied = append(r.Applied, record.Ref{Name: name})
		}
		return r
	}
	var places []string
	for _, t := range newPlan(run(first), run(second), &judge.Baseline{}).trials {
		if t.Fault == fault {
			places = append(places, cmp.Or(strings.TrimPrefix(t.Place, t.WholePlace()), "all"))
		}
	}
	return strings.Join(places, " ")
}

func TestEachDistinctObjectGetsItsTrials(t *testing.T) {
	g, create, remove := NewWithT(t), api("create", "configmaps"), api("delete", "configmaps")
	const many, named = "c10 c9 c8 c7 c6 c5 other", "ant-a bee-a cat-a dog-a eel-a fox-a"
	g.Expect(placesOf(create, record.Refused, "a a", "a")).To(Equal("all"))
	g.Expect(placesOf(create, record.Refused, "b a b", "b a")).To(Equal("all @a @b"))
	g.Expect(placesOf(remove, record.Killed, "b a", "b a")).To(Equal("all @a"), "the call's own trial hits the first")
	g.Expect(placesOf(create, record.Refused, many, many)).To(Equal("all @c5 @c6 @c10 @other"))
	g.Expect(placesOf(create, record.Refused, named, named, "ant", "bee", "cat", "dog", "eel", "fox")).To(Equal("all @ant-a @bee-a @fox-a"))
	g.Expect(placesOf(create, record.Refused, "- - -", "- - -")).To(Equal("all @2 @3"))
	g.Expect(placesOf(remove, record.Refused, "x-k x-l", "x-m x-n")).To(Equal("all @1 @2"))
	g.Expect(placesOf(api("create", "events"), record.Refused, "a b", "a b")).To(Equal("all"))
}

func TestTheLikeliestTrialsComeFirstAndOwnWorkLast(t *testing.T) {
	g, beat := NewWithT(t), api("update", "leases")
	clean := calling([]record.Call{beat, api("get", "secrets"), api("patch", "widgets/status"), api("create", "pods")}, record.Create, record.Delete)
	baseline := judge.Learn(judge.Terms{}, judge.CleanRuns{First: clean, Second: clean, Idle: calling([]record.Call{beat}, record.Create), Long: clean})
	trials := newPlan(clean, clean, baseline).trials
	g.Expect(trials[0].Name).To(Equal("create.create-pods.refused"))
	g.Expect(trials[len(trials)-1].Call).To(Equal(beat))
	for _, planned := range trials {
		g.Expect(planned.Spared != "").To(Equal(strings.HasPrefix(planned.Name, "delete.update-leases.")), planned.Name)
	}
}

func TestTheSchemaKnowsEachRule(t *testing.T) {
	NewWithT(t).Expect(os.ReadFile("../../../schemas/workload.schema.json")).To(ContainSubstring("(" + strings.Join(judge.Rules(), "|") + ")"))
}

func TestOfManyKindsWithNoObjectThreeStandForAllAtCore(t *testing.T) {
	calls := []record.Call{api("watch", "pods"), api("watch", "used.example.com")}
	for _, name := range strings.Fields("a b c d e f") {
		calls = append(calls, api("watch", name+".example.com"))
	}
	clean := calling(calls, record.Create)
	clean.Given = []record.Ref{{Resource: "used.example.com"}}
	var places []string
	for _, planned := range newPlan(clean, clean, judge.Learn(judge.Terms{}, judge.CleanRuns{First: clean, Second: clean, Idle: clean, Long: clean})).trials {
		if (planned.Fault == record.Refused || planned.Fault == record.Delayed) && planned.Spared == "" {
			places = append(places, strings.TrimPrefix(planned.Place, "create.watch-"))
		}
	}
	NewWithT(t).Expect(places).To(ConsistOf("a-example", "b-example", "f-example", "pods", "used-example", "pods", "used-example"), "only the last two are delayed")
}
