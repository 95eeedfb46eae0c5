package nodes

import (
	"maps"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// DefaultName is the name of a sweep's node if its workload defines none.
const DefaultName = "telltale-node"

// SetDefaults adds to a Node that is yet to be created the labels and the fields of the status that a kubelet would, unless it has
// its own. It is not for a cluster with a real scheduler, which would put pods on a node with capacity.
func SetDefaults(node *unstructured.Unstructured, addresses Range, version string) {
	labels := map[string]string{
		corev1.LabelHostname: node.GetName(), corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
	}
	maps.Copy(labels, node.GetLabels())
	node.SetLabels(labels)
	status := map[string]any{
		"capacity":   map[string]any{"cpu": "64", "memory": "256Gi", "ephemeral-storage": "1Ti", "pods": "250"}, // allocatable defaults to it
		"conditions": []any{map[string]any{"type": "Ready", "status": "True", "reason": "KubeletReady"}},
		"addresses": []any{
			map[string]any{"type": "InternalIP", "address": addresses.Address(node.GetName())},
			map[string]any{"type": "Hostname", "address": node.GetName()},
		},
		"nodeInfo": map[string]any{"kubeletVersion": version, "operatingSystem": "linux", "architecture": runtime.GOARCH},
	}
	own, _ := node.Object["status"].(map[string]any)
	maps.Copy(status, own)
	node.Object["status"] = status
}
