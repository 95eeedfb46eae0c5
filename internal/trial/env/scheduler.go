package env

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/plane/nodes"
	"github.com/telltale/telltale/internal/stage"
)

// startScheduler binds the pods that are made from now on to the named nodes. The subject's own pods are older, and stay Pending.
func startScheduler(ctx context.Context, s *stage.Session, names []string) (*nodes.Scheduler, error) {
	scheduler := &nodes.Scheduler{Client: s.Plane.Client, Clock: s.Plane.Clock, Nodes: names, Bound: func(pod *corev1.Pod) {
		s.Client.Adopt(corev1.SchemeGroupVersion.WithKind("Pod"), pod) // once the trial is over, no kubelet would let it go
	}}
	err := onEachChange(ctx, s, "pods", "spec.nodeName=", func(change watch.EventType, o *unstructured.Unstructured) {
		pod, err := manifest.As[corev1.Pod](o)
		if err != nil || change == watch.Deleted {
			scheduler.Forget(o.GetUID())
			return
		}
		scheduler.Schedule(ctx, pod)
	})
	if err != nil {
		return nil, err
	}
	return scheduler, onEachChange(ctx, s, "nodes", "", func(watch.EventType, *unstructured.Unstructured) { scheduler.Retry(ctx) })
}
