package spec

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/supervise"
)

// canary creates the suite's canary, calls start if that is not nil, and reports whether the canary is touched within
// the limit and before the process that start returns, if any, has ended.
func (s *Scene) canary(limit time.Duration, start func() *supervise.Process) bool {
	aside := s.aside()
	touched := false
	err := play(func() {
		answered := s.suite.Canary(aside)
		var process *supervise.Process
		if start != nil {
			process = start()
		}
		over := s.Allow(limit, func() bool {
			gone := process != nil && process.Ended()
			if touched = answered(); !touched && s.starting != nil {
				s.starting(s)
			}
			return touched || gone
		})
		if over {
			return
		}
		s.Must(aside.gaps(), "watching the canary")
		s.Must(s.Plane.Check(s.Ctx), "checking the plane")
	})
	untidy := aside.tidy(false)
	if err != nil {
		panic(err)
	}
	s.Must(untidy, "removing the canary")
	return touched
}

// alone makes sure that a controller may be started on a cluster that is not ours. It would act on the objects of
// others, and a controller that is deployed there would answer in its place.
func (s *Scene) alone() error {
	for _, kind := range append([]schema.GroupVersionKind{s.suite.Kind}, s.suite.AppliedKinds...) {
		if kind.Empty() {
			continue
		}
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		s.Must(s.Client.List(s.Ctx, list), "listing "+kind.Kind)
		for _, object := range list.Items {
			if object.Labels[plane.LabelKey] != plane.LabelValue && !madeByKubernetes(object) {
				return fmt.Errorf("the cluster has the %s %s, which is not telltale's, and a subject started here would act on it", kind.Kind, object.Name)
			}
		}
	}
	if s.suite.Kind.Empty() || s.stage.vetted {
		return nil
	}
	if s.canary(s.Timing.Quiet(), nil) {
		return fmt.Errorf("a controller for %s is already deployed here, and would answer in the subject's place; to check that one, give a subject file with no command", s.suite.Kind.Kind)
	}
	s.stage.vetted = true
	return nil
}

// madeByKubernetes reports whether an object is one that every cluster has, such as the ConfigMap kube-root-ca.crt.
func madeByKubernetes(object metav1.PartialObjectMetadata) bool {
	return len(object.ManagedFields) > 0 && !slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != binaries.APIServer && entry.Manager != binaries.ControllerManager
	})
}
