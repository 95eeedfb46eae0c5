package spec

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/timing"
)

// canary creates the suite's canary, calls start if that is not nil, and reports whether the canary is touched within
// the limit and before the channel that start returns is closed.
func (s *Scene) canary(limit time.Duration, start func() <-chan struct{}) bool {
	aside := s.aside()
	touched := false
	err := play(func() {
		answered := s.suite.Canary(aside)
		var gone <-chan struct{}
		if start != nil {
			gone = start()
		}
		for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
			if touched = answered(); touched {
				return
			}
			s.watchStart()
			select {
			case <-gone:
				s.watchStart()
				return
			case <-s.Ctx.Done():
				s.Must(context.Cause(s.Ctx), "waiting for the canary")
			case <-time.After(timing.Poll):
			}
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

func (s *Scene) watchStart() {
	if s.starting != nil {
		s.starting(s)
	}
}

// alone makes sure that a controller may be started on a cluster that is not ours. It would act on the objects of
// others, and a controller that is deployed there would answer in its place.
func (s *Scene) alone() error {
	kind := s.suite.Kind
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	s.Must(s.Client.List(s.Ctx, list), "listing "+kind.Kind)
	for _, object := range list.Items {
		if object.Labels[plane.LabelKey] != plane.LabelValue {
			return fmt.Errorf("the cluster has the %s %s, which is not telltale's, and a subject started here would act on it", kind.Kind, object.Name)
		}
	}
	if s.canary(s.Timing.Quiet(), nil) {
		return fmt.Errorf("a controller for %s is already deployed here, and would answer in the subject's place; to check that one, give a subject file with no command", kind.Kind)
	}
	return nil
}
