package plan

import (
	"net/http"
	"slices"
	"strings"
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
		"create.watch-pods":  {"refused", "delayed", "failing", "throttled"},
		"running.name":       {"longest"},
		"create.patch-nodes": {"refused", "killed", "lost-reply", "conflict", "failing", "throttled", "outage"},
		"create.create-pods": {"refused", "killed", "lost-reply", "failing", "throttled", "outage"},
		"running.subject":    {"restarted"},
	}))
	g.Expect(p.Unsteady).To(ConsistOf("get nodes (create)"))

	slices.Reverse(calls)
	g.Expect(planOf(calling(calls, record.Create), calling(calls, record.Create)).Trials).To(Equal(p.Trials), "the order of calls is timing")
}

func TestAFaultThatFiresOnceIsTriedOnlyWhereItCanHit(t *testing.T) {
	patch := func(target string, change func(*record.Request)) record.Request {
		request := record.Request{At: 1, Call: api("patch", "nodes"), Target: target, Status: http.StatusOK, Conditional: true}
		change(&request)
		return request
	}
	asItIs, unconditional := func(*record.Request) {}, func(r *record.Request) { r.Conditional, r.Unversioned = false, true }
	for name, c := range map[string]struct {
		requests []record.Request
		want     string
	}{
		"with a version":          {[]record.Request{patch("a", asItIs)}, ".killed .conflict"},
		"with no precondition":    {[]record.Request{patch("a", unconditional)}, ".killed"},
		"with a test of the uid":  {[]record.Request{patch("a", func(r *record.Request) { r.Unversioned = true })}, ".killed"},
		"a dry run":               {[]record.Request{patch("a", func(r *record.Request) { r.DryRun = true })}, ""},
		"a version for one alone": {[]record.Request{patch("a", asItIs), patch("b", unconditional)}, ".killed .conflict @b.killed"},
	} {
		clean := calling(nil, record.Create)
		clean.Requests = c.requests
		var got []string
		for _, planned := range only(calls, clean, &analysis.Baseline{}).Trials {
			if planned.Effect == "killed" || planned.Effect == "conflict" {
				got = append(got, strings.TrimPrefix(planned.Name, "create.patch-nodes"))
			}
		}
		NewWithT(t).Expect(strings.Join(got, " ")).To(Equal(c.want), name)
	}
}

func TestALeaseIsSparedHoweverItIsRenewed(t *testing.T) {
	for _, verb := range []string{"update", "patch"} {
		clean := calling([]record.Call{api(verb, "leases.coordination.k8s.io")}, record.Create)
		runs := analysis.CleanRuns{First: clean, Second: clean, Idle: clean, Long: clean}
		NewWithT(t).Expect(namesOf(only(calls, clean, analysis.Learn(analysis.Terms{}, runs)))).NotTo(BeEmpty(), verb)
		NewWithT(t).Expect(namesOf(only(calls, clean, analysis.Learn(analysis.Terms{Deployed: true}, runs)))).To(BeEmpty(), verb)
	}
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
