package env

import (
	"context"
	"fmt"
	"runtime"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"k8s.io/utils/ptr"

	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/follow"
	"github.com/telltale/telltale/internal/plane/nodes"
	"github.com/telltale/telltale/internal/stage"
)

// standInForNodes plays the kubelet of each given node, and a scheduler that puts every pod on the first. A workload that
// expects a cluster and gives no node gets one.
func standInForNodes(ctx context.Context, s *stage.Session, w *workload.File, given []Object) error {
	names, withContainers := nodeNames(given), runsContainers(s, w, given)
	var ending nodes.Ending
	if withContainers {
		ending = func(pod *corev1.Pod) (bool, time.Duration, int) {
			return w.Pods.Ending(pod.Name, pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
		}
		if err := serveStreams(s, w.Pods); err != nil {
			return err
		}
	}
	if withContainers && len(names) == 0 {
		names = []string{nodes.DefaultName}
		if err := s.Client.Create(ctx, defaultNode()); err != nil {
			return fmt.Errorf("creating a node: %w", err)
		}
	}
	if withContainers && w.Controllers() {
		if err := provisionVolumes(ctx, s); err != nil {
			return err
		}
	}
	for _, name := range names {
		kubelet := nodes.StartKubeletWithContainers(s.Plane.Client, name, s.Plane.Clock, ending)
		s.Defer(func(context.Context) error { kubelet.Stop(); return nil })
	}
	if len(names) == 0 || s.Plane.Kind != plane.Envtest { // any other has a scheduler, and pods that are not ours
		return nil
	}
	return schedule(ctx, s, names[0])
}

func nodeNames(given []Object) (names []string) {
	for _, o := range given {
		if o.Resource == "nodes" {
			names = append(names, o.GetName())
		}
	}
	return names
}

// awaitPods waits for the given pods to start, if there is a node for them.
func awaitPods(ctx context.Context, s *stage.Session, w *workload.File, given []Object) error {
	hasNodes := len(nodeNames(given)) > 0 || runsContainers(s, w, given)
	for _, o := range given {
		if !hasNodes || o.Resource != "pods" || o.GetUID() == "" { // one with no UID is withheld
			continue
		}
		err := awaitSetUp(ctx, s, "the pod "+o.GetName()+" to start", func() error {
			var pod corev1.Pod
			if err := s.Client.Get(ctx, client.ObjectKeyFromObject(o), &pod); err != nil || pod.Status.Phase != corev1.PodPending {
				return err
			}
			return fmt.Errorf("it is Pending on the node %q, which must be among the given objects", pod.Spec.NodeName)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// runsContainers reports whether a workload's pods also end, answer an exec and get volumes. If it asks for none of that, they only run.
func runsContainers(s *stage.Session, w *workload.File, given []Object) bool {
	return s.Subject.File.Deployed() || len(w.Pods) > 0 || len(nodeNames(given)) == 0 && w.Controllers() && s.Plane.Has(plane.PodNetwork)
}

// schedule puts every pod on one node.
func schedule(ctx context.Context, s *stage.Session, node string) error {
	return onEachVersion(ctx, s, "pods", "spec.nodeName=", func(pod *unstructured.Unstructured) {
		// One that cannot be bound has gone, or will be tried again when it changes.
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.GetName()}, Target: corev1.ObjectReference{Kind: "Node", Name: node}}
		if s.Plane.Clientset.CoreV1().Pods(pod.GetNamespace()).Bind(ctx, binding, metav1.CreateOptions{}) == nil {
			s.Client.Adopt(pod.GroupVersionKind(), pod) // once the trial is over, no kubelet would let it go
		}
	})
}

func defaultNode() *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodes.DefaultName, Labels: map[string]string{
			corev1.LabelHostname: nodes.DefaultName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: nodes.Address}},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

func serveStreams(s *stage.Session, pods workload.Pods) error {
	streams, err := nodes.StartStreams(func(pod string, command []string) (string, string, int) {
		answer := pods.Answer(pod, command)
		return answer.Stdout, answer.Stderr, answer.ExitCode
	})
	if err != nil {
		return fmt.Errorf("standing in for the kubelet: %w", err)
	}
	remove := s.Plane.Network.Add(streams.Route)
	s.Defer(func(context.Context) error { remove(); streams.Close(); return nil })
	return nil
}

// provisionVolumes makes a volume for each claim, which the controller manager then binds.
func provisionVolumes(ctx context.Context, s *stage.Session) error {
	return onEachVersion(ctx, s, "persistentvolumeclaims", "", func(o *unstructured.Unstructured) {
		claim, err := manifest.As[corev1.PersistentVolumeClaim](o)
		if err != nil || claim.Spec.VolumeName != "" {
			return
		}
		volume := &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: "pvc-" + string(claim.UID)},
			Spec: corev1.PersistentVolumeSpec{
				Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
				StorageClassName:       ptr.Deref(claim.Spec.StorageClassName, ""),
				ClaimRef:               &corev1.ObjectReference{APIVersion: "v1", Kind: o.GetKind(), Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
				PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/nonexistent"}},
			},
		}
		if s.Client.Create(ctx, volume) == nil { // or else it has one
			s.Client.Adopt(o.GroupVersionKind(), o) // a StatefulSet's would outlive it
		}
	})
}

// onEachVersion calls act with each new version of the objects of a core resource, until the trial ends.
func onEachVersion(ctx context.Context, s *stage.Session, resource, fieldSelector string, act func(*unstructured.Unstructured)) error {
	present, err := s.Plane.Revision(ctx)
	if err != nil {
		return err
	}
	objects := s.Plane.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource(resource))
	w, err := follow.Start(objects, fieldSelector, present, func(change watch.EventType, o *unstructured.Unstructured) {
		if change != watch.Deleted {
			act(o)
		}
	})
	if err != nil {
		return fmt.Errorf("watching %s: %w", resource, err)
	}
	s.Defer(func(context.Context) error { w.Stop(); return w.Err() })
	return nil
}
