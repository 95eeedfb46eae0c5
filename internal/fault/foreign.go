package fault

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Foreign makes another object the controller of a child, and then deletes the applied objects.
var Foreign = &Kind{
	Name: "foreign", sentence: "%[1]s passes to another controller", NeedsSubject: true,
	Cost: 12 * time.Second, apiKeys: []string{"object"}, check: checkChild,
	inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
		if err := cmp.Or(e.Begin(ctx, record.Yield), e.Recorder.Follow(ctx, "configmaps")); err != nil {
			return err
		}
		err := hitChild(ctx, e, f, func(child *unstructured.Unstructured) error {
			owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: child.GetNamespace(), Name: "telltale-other-owner"}}
			if err := e.Client.Create(ctx, owner); err != nil {
				return err
			}
			patch := client.MergeFrom(child.DeepCopy())
			child.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))})
			return e.Client.Patch(ctx, child, patch)
		})
		if err != nil {
			return err
		}
		if err := e.Settle(ctx); err != nil {
			return err
		}
		if err := e.Objects.Delete(ctx); err != nil {
			return stopIfTurnedDown(e, f, err)
		}
		return e.Settle(ctx)
	},
}
