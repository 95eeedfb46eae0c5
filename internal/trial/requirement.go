package trial

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file makes a scenario's requirement into a case.

// ScenarioJob is what the job of a scenario's requirement has besides its trial.
type ScenarioJob struct {
	scenario.Summary
	// Follow are resources to record, besides those of the objects and those that the subject writes.
	Follow []string
	// FollowKinds are more of them, by a kind that is to be looked up in the cluster.
	FollowKinds []string
	// APIServer is set if the subject is one.
	APIServer bool
}

// stepPatience is how long each step may take besides the times that it names.
const stepPatience = 10 * time.Second

func (j Job) asRequirement(c *stage.Case) {
	sc := j.Scenario
	c.Level, c.Needs, c.Patience = stage.Core, j.needs(), c.Patience+sc.Patience+time.Duration(len(j.Trial.Steps))*stepPatience
	c.Plane.APIServer, c.Plane.Network = sc.APIServer, !sc.APIServer
	if len(j.Trial.Rules) > 0 {
		j.judgeByRules(c)
		return
	}
	c.Run = func(s *stage.Session) error {
		ran, err := j.Run(s)
		return cmp.Or(err, ran.Unfired)
	}
}

func (j Job) needs() (needs []plane.Capability) {
	sc, w := j.Scenario, j.Workload
	need := func(wanted bool, capability plane.Capability) {
		if wanted {
			needs = append(needs, capability)
		}
	}
	need(j.Baseline.Deployed || len(w.Pods) > 0, plane.PodNetwork)
	need(w.Controllers(), plane.Controllers)
	need(sc.NeedsAuditLog, plane.AuditLog)
	need(sc.NeedsAuditLog && !sc.APIServer, stage.KnownUser)
	need(sc.NeedsOwnProcess || w.Cloud || len(w.Services) > 0 || len(j.Trial.Rules) > 0, stage.OwnProcess)
	need(sc.NeedsEtcdProxy, plane.EtcdProxy)
	return needs
}

// checkCluster makes sure that the subject can be checked on the session's cluster, and returns the resources to record there. kinds
// are those of the applied objects.
func (j Job) checkCluster(s *stage.Session, kinds []schema.GroupVersionKind) (follow []string, err error) {
	var canary stage.Canary
	if len(kinds) > 0 && record.CustomGroup(kinds[0].Group) { // any cluster has controllers for Kubernetes' own kinds
		canary = j.canary
	}
	if !j.Scenario.APIServer {
		if err := s.CheckCluster(kinds, canary); err != nil {
			return nil, err
		}
	}
	follow = slices.Clone(j.Scenario.Follow)
	for _, kind := range j.Scenario.FollowKinds {
		resources, err := s.Plane.ResourcesOf(kind)
		if err != nil {
			return nil, fmt.Errorf("looking up a kind that the scenario names: %w", err)
		}
		follow = append(follow, resources...)
	}
	return follow, nil
}

// canary is a copy of the first applied object. A controller that is deployed already shows itself by changing it.
func (j Job) canary(s *stage.Session) (touched func() (bool, error), err error) {
	variables := workload.Variables{AuthURL: "http://canary.invalid", Region: "canary", ExternalNetwork: "canary", Services: map[string]string{}}
	for _, name := range j.Workload.Services.Variables() {
		variables.Services[name] = variables.AuthURL
	}
	objects, err := env.Fill(s, slices.Concat(j.Workload.Apply[:1], j.Workload.Given), variables)
	if err != nil {
		return nil, err
	}
	canary := objects[0]
	canary.SetName(s.Name("canary"))
	if slices.ContainsFunc(objects[1:], func(given env.Object) bool {
		return given.Resource == "namespaces" && given.GetName() == canary.GetNamespace()
	}) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name("canary")}} // since the given one does not exist yet
		canary.SetNamespace(namespace.Name)
		err = s.Client.Create(s.Ctx, namespace)
	}
	if err == nil {
		err = s.Client.Create(s.Ctx, canary.Unstructured)
	}
	if err != nil {
		return nil, fmt.Errorf("creating the canary %s: %w", canary.GetKind(), err)
	}
	return func() (bool, error) {
		now := canary.DeepCopy()
		if err := s.Client.Get(s.Ctx, client.ObjectKeyFromObject(now), now); err != nil {
			return false, fmt.Errorf("reading the canary %s: %w", canary.GetKind(), err)
		}
		return now.GetResourceVersion() != canary.GetResourceVersion(), nil
	}, nil
}
