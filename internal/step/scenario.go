package step

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/spec"
)

// This file makes a scenario's requirement into one that a Stage can check.

// Scenario is one requirement of a scenario. The Recipe's Workload has its setting, and as Apply the objects that the subject is to act on.
type Scenario struct {
	scenario.Requirement
	// Follow are resources to record, besides those of the objects and those that the subject writes.
	Follow []string
	// FollowKinds are more of them, by a kind that is to be looked up in the cluster.
	FollowKinds []string
	// APIServer is set if the subject is one.
	APIServer bool
}

func (r Recipe) requirement(suite *spec.Suite) *spec.Requirement {
	sc := r.Scenario
	suite.APIServer, suite.Canary = sc.APIServer, r.canary
	for _, o := range r.Workload.Apply {
		suite.AppliedKinds = append(suite.AppliedKinds, o.GroupVersionKind())
	}
	if !record.CustomGroup(suite.Kind.Group) {
		suite.Kind = schema.GroupVersionKind{} // a cluster has objects of its own kinds, and controllers for them
	}
	requirement := &spec.Requirement{
		Name: sc.ID, Level: spec.Core, Sentence: sc.Says, Needs: r.needs(), Cost: 2 * time.Second,
		Run: func(s *spec.Scene) { (&director{player: newPlayer(s, r)}).direct() },
	}
	for _, step := range sc.Steps {
		requirement.Patience += step.Patience() + 10*time.Second
		requirement.Cost += step.Wait.Or(0) + step.For.Or(0)
	}
	return requirement
}

func (r Recipe) needs() (needs []plane.Capability) {
	sc, w := r.Scenario, r.Workload
	need := func(wanted bool, capability plane.Capability) {
		if wanted {
			needs = append(needs, capability)
		}
	}
	need(r.Baseline.Deployed || len(w.Pods) > 0, plane.PodNetwork)
	need(w.Controllers(), plane.Controllers)
	need(sc.Reads("audit"), plane.AuditLog)
	need(sc.Reads("audit") && !sc.APIServer, spec.KnownUser)
	need(w.Cloud || len(w.Services) > 0 || sc.Reads("calls", "told", "effects", "violations"), spec.OwnProcess)
	for _, step := range sc.Steps {
		held := step.Fault != nil && step.Fault.Effect == record.HeldCache
		need(held, plane.EtcdProxy)
		need(step.Subject != "" || step.Fault != nil && !held && step.Fault.Effect != record.Missing, spec.OwnProcess)
	}
	return needs
}

// canary is the first applied object, by which a controller that is deployed already gives itself away.
func (r Recipe) canary(s *spec.Scene) (answered func() bool) {
	variables := workload.Variables{AuthURL: "http://canary.invalid", Region: "canary", ExternalNetwork: "canary", Services: map[string]string{}}
	for _, name := range r.Workload.Services.Variables() {
		variables.Services[name] = variables.AuthURL
	}
	o := fill(s, r.Workload.Apply[:1], variables)[0]
	if o.SetName(s.Name("canary")); o.GetNamespace() != "" && slices.ContainsFunc(fill(s, r.Workload.Given, variables), func(given object) bool {
		return given.resource == "namespaces" && given.GetName() == o.GetNamespace()
	}) {
		o.SetNamespace(s.Namespace())
	}
	s.Create(o.Unstructured)
	return func() bool {
		now := o.DeepCopy()
		s.Must(s.Client.Get(s.Ctx, client.ObjectKeyFromObject(now), now), fmt.Sprint("reading the canary ", o.GetKind()))
		return now.GetResourceVersion() != o.GetResourceVersion()
	}
}
