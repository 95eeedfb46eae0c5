package env

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/telltale/telltale/internal/record"
)

// This file keeps the applied objects from going, so that a deletion can be looked at in the middle.

// SetHeld puts a finalizer of ours on each applied object, or takes it off.
func (o *Objects) SetHeld(ctx context.Context, held bool) error {
	change := controllerutil.RemoveFinalizer
	if held {
		change = controllerutil.AddFinalizer
	}
	for _, applied := range o.Applied {
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			now := applied.DeepCopy()
			if err := o.session.Client.Get(ctx, client.ObjectKeyFromObject(now), now); err != nil {
				return err
			}
			patch := client.MergeFromWithOptions(now.DeepCopy(), client.MergeFromWithOptimisticLock{})
			change(now, record.HoldFinalizer)
			return o.session.Client.Patch(ctx, now, patch)
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("changing the finalizers of %s: %w", applied.Ref(), err)
		}
	}
	return nil
}

// DeleteInForeground deletes the applied objects in such a way that their children go first.
func (o *Objects) DeleteInForeground(ctx context.Context) error {
	for _, applied := range o.Applied {
		if err := o.session.Client.Delete(ctx, applied.DeepCopy(), client.PropagationPolicy(metav1.DeletePropagationForeground)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s: %w", applied.Ref(), err)
		}
	}
	return nil
}
