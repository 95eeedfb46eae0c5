package env

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/stage"
)

// provisionVolumes makes a volume for each claim, which the controller manager then binds.
func provisionVolumes(ctx context.Context, s *stage.Session) error {
	return onEachChange(ctx, s, "persistentvolumeclaims", "", func(change watch.EventType, o *unstructured.Unstructured) {
		claim, err := manifest.As[corev1.PersistentVolumeClaim](o)
		if err != nil || change == watch.Deleted || claim.Spec.VolumeName != "" {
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

// removeEarlierClaims deletes the claims that an earlier trial has left on the plane. Nothing owns those of a StatefulSet, and its
// controller may make one again while that trial is being cleaned up.
func removeEarlierClaims(ctx context.Context, p *plane.Plane) error {
	claims, err := p.Clientset.CoreV1().PersistentVolumeClaims(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing the claims of earlier trials: %w", err)
	}
	earlier := p.Track()
	for _, claim := range claims.Items {
		earlier.Adopt(corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), &claim)
	}
	return earlier.Remove(ctx, nil)
}
