package stage

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/timing"
)

// Canary creates an object that any working controller touches, and returns a test of whether one has.
type Canary func(*Session) (touched func() (bool, error), err error)

// WithCanary creates a canary, calls use with its test, and removes it again.
func (s *Session) WithCanary(canary Canary, use func(touched func() (bool, error)) error) error {
	own := s.fork()
	touched, err := canary(own)
	if err == nil {
		err = use(touched)
	}
	if err == nil {
		err = own.gaps()
	}
	if failure := own.cleanUp(false); err == nil && failure != nil {
		return fmt.Errorf("removing the canary: %w", failure)
	}
	return err
}

// Answers reports whether a controller touches a new canary within the limit.
func (s *Session) Answers(canary Canary, limit time.Duration) (answered bool, err error) {
	err = s.WithCanary(canary, func(touched func() (bool, error)) error {
		answered, err = timing.WaitOn(s.Ctx, timing.WallClock{}, timing.Poll, limit, touched)
		if answered || err != nil {
			return err
		}
		return s.Plane.Check(s.Ctx)
	})
	return answered, err
}

// CheckCluster makes sure that a controller can be checked on a cluster that is not ours. kinds are those that it acts on, and
// canary, which may be nil, is of the first. One that telltale starts would act on other people's objects, and a controller that is
// deployed already would answer in its place.
func (s *Session) CheckCluster(kinds []schema.GroupVersionKind, canary Canary) error {
	if !s.Subject.Own() {
		if canary == nil {
			return nil
		}
		if _, err := s.Client.RESTMapper().RESTMapping(kinds[0].GroupKind(), kinds[0].Version); err != nil {
			return Unusable{fmt.Errorf("no controller for %s seems to be deployed: %w", kinds[0].Kind, err)}
		}
		return nil
	}
	if s.Plane.Kind != plane.Existing {
		return nil
	}
	for _, kind := range kinds {
		if err := s.refuseOthersObjects(kind); err != nil {
			return err
		}
	}
	if canary == nil || s.stage.noOtherController {
		return nil
	}
	answered, err := s.Answers(canary, s.Timing.Quiet())
	if answered {
		return Unusable{fmt.Errorf("a controller for %s is already deployed here, and would answer in the subject's place; "+
			"to check that one, give a subject file with no command", kinds[0].Kind)}
	}
	s.stage.noOtherController = err == nil
	return err
}

func (s *Session) refuseOthersObjects(kind schema.GroupVersionKind) error {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := s.Client.List(s.Ctx, list); err != nil {
		return fmt.Errorf("listing %s: %w", kind.Kind, err)
	}
	for _, object := range list.Items {
		if object.Labels[plane.LabelKey] != plane.LabelValue && !madeByKubernetes(object) {
			return Unusable{fmt.Errorf("the cluster has the %s %s, which is not telltale's, and a subject started here would act on it", kind.Kind, object.Name)}
		}
	}
	return nil
}

// madeByKubernetes reports whether an object is one that every cluster has, such as the ConfigMap kube-root-ca.crt.
func madeByKubernetes(object metav1.PartialObjectMetadata) bool {
	return len(object.ManagedFields) > 0 && !slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != binaries.APIServer && entry.Manager != binaries.ControllerManager
	})
}
