package plan

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

func TestThePlanHasEachSteadyCallWithTheFaultsThatFitIt(t *testing.T) {
	g := NewWithT(t)
	calls := []record.Call{api("get", "/apis"), api("patch", "events"), api("watch", "pods"), api("patch", "nodes"), api("create", "pods")}
	p := planOf(calling(calls, record.Create), calling(append(slices.Clone(calls), api("get", "nodes")), record.Create))
	byCall := map[string][]string{}
	for _, planned := range p.Trials {
		byCall[placeOf(planned)] = append(byCall[placeOf(planned)], planned.Effect)
	}
	g.Expect(byCall).To(Equal(map[string][]string{
		"create.watch-pods":  {"refused", "failing", "delayed", "throttled"},
		"create.patch-nodes": {"refused", "killed", "lost-reply", "conflict", "failing", "throttled", "outage"},
		"create.create-pods": {"refused", "killed", "lost-reply", "failing", "throttled", "outage"},
	}))
	g.Expect(p.Unsteady).To(ConsistOf("get nodes (create)"))

	slices.Reverse(calls)
	g.Expect(planOf(calling(calls, record.Create), calling(calls, record.Create)).Trials).To(Equal(p.Trials), "the order of calls is timing")
}

func TestALastingFaultOnACallIsHeldAndLiftedAndOneThatFiresOnceIsNot(t *testing.T) {
	g, p := NewWithT(t), only(calls, calling([]record.Call{api("patch", "nodes")}, record.Create, record.Delete), &analysis.Baseline{})
	g.Expect(stepsOf(t, p, "create.patch-nodes.refused")).To(Equal("{verb: patch, resource: nodes, effect: refused}, " +
		"submit create, fired, told, lift all, done, quiet, clean-state, submit delete, done, quiet, clean-state"))
	g.Expect(stepsOf(t, p, "delete.patch-nodes.killed")).To(Equal("submit create, done, quiet, " +
		"{verb: patch, resource: nodes, effect: killed}, submit delete, fired, done, quiet, clean-state"))
}

func TestNoTrialDeletesIfADeletionHangsWithNoFault(t *testing.T) {
	g, p := NewWithT(t), only(calls, calling([]record.Call{api("get", "nodes")}, record.Create, record.Delete), &analysis.Baseline{Hangs: true})
	g.Expect(namesOf(p)).To(HaveEach(HavePrefix("create.")))
	g.Expect(stepsOf(t, p, "create.get-nodes.failing")).NotTo(ContainSubstring("delete"))
}

func TestAnOutageIsForWholeCallsThatAreNotTheSubjectsOwnWork(t *testing.T) {
	g, beat := NewWithT(t), api("update", "leases")
	p := planWithIdle(calling([]record.Call{beat, api("create", "events"), api("watch", "pods"), api("create", "pods")}, record.Create), calling([]record.Call{beat}, record.Create))
	g.Expect(namesOf(p)).To(ContainElement("create.update-leases.failing"))
	outages := slices.DeleteFunc(slices.Clone(p.Trials), func(planned Trial) bool { return planned.Effect != "outage" })
	g.Expect(outages).To(ConsistOf(HaveField("Name", "create.create-pods.outage")))
	g.Expect(stepsOf(t, p, "create.create-pods.outage")).To(HavePrefix("{verb: create, resource: pods, effect: outage}, submit create, fired, outage-over, lift all, done"))
	g.Expect(placesOf(api("create", "configmaps"), "outage", "a b", "a b")).To(Equal("all"))
}
