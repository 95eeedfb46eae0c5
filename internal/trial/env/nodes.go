package env

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/follow"
	"github.com/telltale/telltale/internal/plane/nodes"
	"github.com/telltale/telltale/internal/stage"
)

// standInForNodes plays the kubelet of each given node, and the scheduler. A workload that expects a cluster and gives no node gets one.
func (o *Objects) standInForNodes(ctx context.Context, w *workload.File, forward nodes.Forward) (err error) {
	s := o.session
	names, withContainers := nodeNames(o.Given), runsContainers(s, w, o.Given)
	o.addresses = addressRange(s, w)
	options := nodes.KubeletOptions{Clock: s.Plane.Clock, Addresses: o.addresses}
	if withContainers {
		options.Ending = func(pod *corev1.Pod) (bool, time.Duration, int) {
			return w.Pods.Ending(pod.Name, pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
		}
		if err := serveStreams(s, w.Pods, forward); err != nil {
			return err
		}
	}
	if withContainers && len(names) == 0 {
		names = []string{nodes.DefaultName}
		node := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Node", "metadata": map[string]any{"name": nodes.DefaultName}}}
		node.SetLabels(selectedLabels(o.All()))
		nodes.SetDefaults(node, o.addresses, s.Plane.Version)
		if err := s.Client.Create(ctx, node); err != nil {
			return fmt.Errorf("creating a node: %w", err)
		}
	}
	if withContainers && w.Controllers() {
		if err := provisionVolumes(ctx, s); err != nil {
			return err
		}
	}
	for _, name := range names {
		kubelet := nodes.StartKubeletWith(s.Plane.Client, name, options)
		s.Defer(func(context.Context) error { kubelet.Stop(); return nil })
	}
	if len(names) > 0 && s.Plane.Kind == plane.Envtest { // any other has a scheduler, and pods that are not ours
		o.Scheduler, err = startScheduler(ctx, s, names)
	}
	return err
}

// addressRange is that of nodes and pods. A subject or a service that shares this machine's network must not reach a real host by them.
func addressRange(s *stage.Session, w *workload.File) nodes.Range {
	switch {
	case s.Plane.Kind != plane.Envtest:
		return 0
	case s.Subject.File.Isolated && len(w.Services) == 0:
		return nodes.Reserved
	}
	return nodes.Documentation
}

// selectedLabels returns the labels that a nodeSelector anywhere in the objects asks for. The sample's author had a node with them.
func selectedLabels(objects []Object) map[string]string {
	labels := map[string]string{}
	var search func(value any)
	search = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				search(item)
			}
		case map[string]any:
			selector, _, _ := unstructured.NestedStringMap(value, "nodeSelector") // one of another form is not Kubernetes'
			maps.Copy(labels, selector)
			for _, inner := range value {
				search(inner)
			}
		}
	}
	for _, o := range objects {
		search(o.Object)
	}
	return labels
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
			if pod.Spec.NodeName == "" {
				return errors.New("it fits no Node: give one with the labels that it asks for, and no taint that it does not tolerate")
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

func serveStreams(s *stage.Session, pods workload.Pods, forward nodes.Forward) error {
	streams, err := nodes.StartStreams(func(pod string, command []string) (string, string, int) {
		answer := pods.Answer(pod, command)
		return answer.Stdout, answer.Stderr, answer.ExitCode
	}, forward)
	if err != nil {
		return fmt.Errorf("standing in for the kubelet: %w", err)
	}
	remove := s.Plane.Network.Add(streams.Route)
	s.Defer(func(context.Context) error { remove(); streams.Close(); return nil })
	return nil
}

// onEachChange calls act with each change to the objects of a core resource, until the trial ends.
func onEachChange(ctx context.Context, s *stage.Session, resource, fieldSelector string, act follow.Changed) error {
	present, err := s.Plane.Revision(ctx)
	if err != nil {
		return err
	}
	objects := s.Plane.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource(resource))
	w, err := follow.Start(objects, fieldSelector, present, act)
	if err != nil {
		return fmt.Errorf("watching %s: %w", resource, err)
	}
	s.Defer(func(context.Context) error { w.Stop(); return w.Err() })
	return nil
}
