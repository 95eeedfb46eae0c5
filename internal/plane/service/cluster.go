package service

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/follow"
)

// Cluster stands in for a cluster's DNS and network: the addresses of pods, and of the Services that select them, lead to the
// workload's services. It reads the objects anew for each connection, so it is never behind what the subject has seen.
type Cluster struct {
	Plane    *plane.Plane
	Backends []Backend
}

// Backend is a service that stands for pods.
type Backend struct {
	workload.ServedPods
	Proxy *TCPProxy
}

var errRefused = errors.New("connection refused: no service of the workload stands for that port of a running pod")

// Ports returns those at which the subject may call a pod or a Service.
func (c *Cluster) Ports() (all []int) {
	for _, b := range c.Backends {
		all = append(all, b.Ports...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// ServeConn carries a connection that the subject has made to the address of a pod or of a Service.
func (c *Cluster) ServeConn(ctx context.Context, conn net.Conn) {
	called := conn.LocalAddr().(*net.TCPAddr)
	services, err := c.Plane.Clientset.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err == nil {
		err = c.serve(ctx, conn, called.Port, func(pod *corev1.Pod) bool {
			return pod.Status.PodIP == called.IP.String() || slices.ContainsFunc(services.Items, func(s corev1.Service) bool {
				hasPort := slices.ContainsFunc(s.Spec.Ports, func(p corev1.ServicePort) bool { return int(p.Port) == called.Port })
				return s.Spec.ClusterIP == called.IP.String() && hasPort && isEndpoint(pod, &s)
			})
		})
	}
	if err != nil {
		reset(conn)
	}
}

// Forward carries a port that is forwarded to a pod.
func (c *Cluster) Forward(ctx context.Context, namespace, name string, port int, stream io.ReadWriteCloser) error {
	return c.serve(ctx, stream, port, func(pod *corev1.Pod) bool { return pod.Namespace == namespace && pod.Name == name })
}

// serve carries a connection to the service of the first running pod that was meant, for as long as that pod runs.
func (c *Cluster) serve(ctx context.Context, conn io.ReadWriteCloser, port int, meant func(*corev1.Pod) bool) error {
	pods, err := c.Plane.Clientset.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		i := slices.IndexFunc(c.Backends, func(b Backend) bool { return b.Has(pod.Name, port) })
		if i < 0 || !isRunning(&pod) || !meant(&pod) {
			continue
		}
		ctx, podFailed := context.WithCancel(ctx)
		defer podFailed()
		objects := c.Plane.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(pod.Namespace)
		changes, err := follow.Start(objects, "metadata.name="+pod.Name, pods.ResourceVersion, func(change watch.EventType, o *unstructured.Unstructured) {
			var now corev1.Pod
			if change == watch.Deleted || runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &now) != nil || !isRunning(&now) {
				podFailed()
			}
		})
		if err != nil {
			return err
		}
		defer changes.Stop()
		c.Backends[i].Proxy.Serve(ctx, conn, pod.Namespace+"/"+pod.Name)
		return nil
	}
	return errRefused
}

// isRunning reports whether all of a pod's containers run.
func isRunning(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running == nil })
}

// isEndpoint reports whether a Service leads to a pod.
func isEndpoint(pod *corev1.Pod, s *corev1.Service) bool {
	ready := pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	selected := pod.Namespace == s.Namespace && len(s.Spec.Selector) > 0 && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(pod.Labels))
	return selected && (ready || s.Spec.PublishNotReadyAddresses)
}
