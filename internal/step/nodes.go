package step

import (
	"context"
	"fmt"
	"runtime"
	"slices"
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
	"github.com/telltale/telltale/internal/spec"
)

// standInForNodes plays the kubelet of each given node, and a scheduler that puts every pod on the first. A workload that
// expects a cluster and gives no node gets one. What it returns waits for the given pods to start.
func standInForNodes(s *spec.Scene, w *workload.File, given []object) (awaitPods func()) {
	of := func(resource string) []object {
		return slices.DeleteFunc(slices.Clone(given), func(o object) bool { return o.resource != resource })
	}
	var names []string
	for _, node := range of("nodes") {
		names = append(names, node.GetName())
	}
	// On the nodes of a workload that asks for no more, pods only run.
	lifelike := s.Subject.File.Deployed() || len(w.Pods) > 0 || len(names) == 0 && w.Controllers() && s.Plane.Has(plane.PodNetwork)
	var ending nodes.Ending
	if lifelike {
		ending = func(pod *corev1.Pod) (bool, time.Duration, int) {
			return w.Pods.Ending(pod.Name, pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
		}
		serveStreams(s, w.Pods)
		if len(names) == 0 {
			names = []string{nodes.DefaultName}
			s.Create(defaultNode())
		}
	}
	if len(names) == 0 {
		return func() {}
	}
	if lifelike && w.Controllers() {
		provision(s)
	}
	for _, name := range names {
		kubelet := nodes.StartLifelikeKubelet(s.Plane.Client, name, ending)
		s.Defer(func(context.Context) error { kubelet.Stop(); return nil })
	}
	if s.Plane.Kind == plane.Envtest { // any other has a scheduler, and pods that are not ours
		schedule(s, names[0])
	}
	return func() {
		for _, given := range of("pods") {
			if given.GetUID() == "" {
				continue // it is withheld
			}
			s.Await("the pod "+given.GetName()+" to start", func() error {
				var pod corev1.Pod
				if err := s.Client.Get(s.Ctx, client.ObjectKeyFromObject(given), &pod); err != nil || pod.Status.Phase != corev1.PodPending {
					return err
				}
				return fmt.Errorf("it is Pending on the node %q, which must be among the given objects", pod.Spec.NodeName)
			})
		}
	}
}

// schedule puts every pod on one node.
func schedule(s *spec.Scene, node string) {
	attend(s, "pods", "spec.nodeName=", func(pod *unstructured.Unstructured) {
		// One that cannot be bound has gone, or will be tried again when it changes.
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.GetName()}, Target: corev1.ObjectReference{Kind: "Node", Name: node}}
		if s.Plane.Clientset.CoreV1().Pods(pod.GetNamespace()).Bind(s.Ctx, binding, metav1.CreateOptions{}) == nil {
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

func serveStreams(s *spec.Scene, pods workload.Pods) {
	streams, err := nodes.StartStreams(func(pod string, command []string) (string, string, int) {
		answer := pods.Answer(pod, command)
		return answer.Stdout, answer.Stderr, answer.ExitCode
	})
	s.Must(err, "standing in for the kubelet")
	remove := s.Plane.Network.Add(streams.Route)
	s.Defer(func(context.Context) error { remove(); streams.Close(); return nil })
}

// provision makes a volume for each claim, which the controller manager then binds.
func provision(s *spec.Scene) {
	attend(s, "persistentvolumeclaims", "", func(o *unstructured.Unstructured) {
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
		if s.Client.Create(s.Ctx, volume) == nil { // or else it has one
			s.Client.Adopt(o.GroupVersionKind(), o) // a StatefulSet's would outlive it
		}
	})
}

// attend calls act with each new version of the objects of a core resource, until the trial ends.
func attend(s *spec.Scene, resource, fieldSelector string, act func(*unstructured.Unstructured)) {
	objects := s.Plane.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource(resource))
	w, err := follow.Start(objects, fieldSelector, revision(s), func(change watch.EventType, o *unstructured.Unstructured) {
		if change != watch.Deleted {
			act(o)
		}
	})
	s.Must(err, "attending to "+resource)
	s.Defer(func(context.Context) error { w.Stop(); return w.Err() })
}

func revision(s *spec.Scene) string {
	present, err := s.Plane.Revision(s.Ctx)
	s.Must(err, "beginning to watch")
	return present
}
