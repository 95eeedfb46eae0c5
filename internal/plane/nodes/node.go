// Package nodes provides nodes to drain, and the pods, DaemonSets and disruption budgets on them.
//
// A node is either a stand-in, which is a Node object whose kubelet is played here, or a worker borrowed from a real
// cluster. The fixtures end in the same state on both, whether or not the cluster runs controllers. They never use a
// node that they were not given.
package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// standInTaint keeps the cluster's own pods off a stand-in.
	standInTaint = "telltale.dev/stand-in"
	// standInImage is never pulled.
	standInImage = "pause.invalid/pause"
)

// Node is a node to put fixtures on. Its methods wait until their context ends, so give it a deadline.
type Node struct {
	// Object is the node as it was created or found.
	Object *corev1.Node
	// Kubelet is nil on a borrowed worker.
	Kubelet *Kubelet

	client client.WithWatch
	image  string
	// accounts holds the namespaces that are known to have a default service account.
	accounts map[string]bool
	// created is what Release removes, last first.
	created []client.Object
}

// Create makes a stand-in node, which is Ready. Call Release afterwards.
//
// It has no capacity, so a real scheduler binds nothing to it, not even a pod that tolerates every taint.
func Create(ctx context.Context, c client.WithWatch, name string) (*Node, error) {
	now := metav1.Now()
	n := &Node{client: c, image: standInImage, accounts: map[string]bool{}, Object: &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{corev1.LabelNodeExcludeBalancers: "true"},
			Annotations: map[string]string{"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"},
		},
		Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: standInTaint, Effect: corev1.TaintEffectNoSchedule}}},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "StandIn", LastHeartbeatTime: now, LastTransitionTime: now,
		}}},
	}}
	if err := n.create(ctx, n.Object); err != nil {
		return nil, fmt.Errorf("creating node %s: %w", name, err)
	}
	n.Kubelet = StartKubelet(c, name)
	return n, nil
}

// Name is the node's name.
func (n *Node) Name() string { return n.Object.Name }

// Borrowed reports whether this is a real worker, and not a stand-in.
func (n *Node) Borrowed() bool { return n.Kubelet == nil }

// Release removes the fixtures. It deletes a stand-in, and puts a borrowed worker back as it was found.
func (n *Node) Release(ctx context.Context) error {
	if !n.Borrowed() {
		n.Kubelet.Stop()
	}
	var failures []error
	for _, obj := range slices.Backward(n.created) {
		uid := obj.GetUID()
		err := n.client.Delete(ctx, obj, client.GracePeriodSeconds(0), client.Preconditions{UID: &uid})
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			failures = append(failures, fmt.Errorf("removing %s: %w", obj.GetName(), err))
		}
	}
	n.created = nil
	if n.Borrowed() {
		failures = append(failures, n.restoreWorker(ctx))
	}
	return errors.Join(failures...)
}

func (n *Node) create(ctx context.Context, obj client.Object) error {
	if err := n.client.Create(ctx, obj); err != nil {
		return err
	}
	n.created = append(n.created, obj)
	return nil
}
