package env

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/subject"
)

// This file takes the workload's objects through the phases. Each method does as much as it can, and may be called again after an error.

// InBackground deletes as kubectl does.
const InBackground = client.PropagationPolicy(metav1.DeletePropagationBackground)

// ErrAlwaysDone is for a workload whose done is of no use.
var ErrAlwaysDone = errors.New("done holds as soon as the objects are created, so it says nothing about the subject; for a kind with no status, write done: true")

// IsObstacle reports whether an error in writing objects may be the doing of the subject's webhooks, and so may pass. Once a
// fault has fired, that goes for any refusal.
func (e *Env) IsObstacle(err error) bool {
	return e.Subject.File.Manifest != nil && !errors.Is(err, ErrAlwaysDone) && (!e.Objects.Admitted || plane.WebhookFailed(err) || e.Disturbed())
}

// TurnedDown reports whether admission or validation has refused a change.
func TurnedDown(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// AwaitAdmission returns nil once the subject's webhooks have answered, and the apiserver calls them.
func (o *Objects) AwaitAdmission(ctx context.Context) (err error) {
	if m := o.session.Subject.File.Manifest; m != nil && !o.Admitted {
		err = subject.WebhooksAnswer(ctx, o.session.Plane, m)
		if err == nil {
			err = o.session.Plane.AwaitWebhooks(ctx)
		}
	}
	o.Admitted = err == nil
	return err
}

// GiveRest creates the given objects that had to wait for the subject's webhooks.
func (o *Objects) GiveRest(ctx context.Context) error {
	if err := o.AwaitAdmission(ctx); err != nil {
		return err
	}
	for _, given := range o.Given {
		if !o.created[given.Unstructured] && given != o.absent {
			if err := o.create(ctx, given); err != nil {
				return fmt.Errorf("creating %s: %w", given.GetName(), err)
			}
		}
	}
	return nil
}

// Apply creates the applied objects, after the given ones.
func (o *Objects) Apply(ctx context.Context) error {
	if err := o.GiveRest(ctx); err != nil {
		return err
	}
	return o.apply(ctx, o.Applied)
}

// Remake creates the applied objects a second time.
func (o *Objects) Remake(ctx context.Context) error {
	for _, old := range o.Applied[len(o.Remade):] {
		o.Remade = append(o.Remade, o.fromFile(old))
	}
	return o.apply(ctx, o.Remade)
}

func (o *Objects) apply(ctx context.Context, objects []Object) error {
	for _, next := range objects {
		if !o.created[next.Unstructured] {
			if err := o.session.Client.Create(ctx, next.Unstructured); err != nil {
				return fmt.Errorf("creating %s: %w", next.GetName(), err)
			}
		}
		o.created[next.Unstructured] = true
	}
	if !o.Done.IsTrue() && !slices.ContainsFunc(objects, func(applied Object) bool { holds, _, _ := o.Done.Holds(applied.Unstructured); return !holds }) {
		return ErrAlwaysDone
	}
	return nil
}

// Update patches objects by what differs between their last files and new ones.
func (o *Objects) Update(ctx context.Context, files []*unstructured.Unstructured) error {
	objects, err := o.Fill(files)
	if err != nil {
		return err
	}
	for _, to := range objects {
		if slices.ContainsFunc(o.Applied, func(applied Object) bool { return applied.id() == to.id() }) {
			o.annotate(to)
		}
		if err := o.session.Client.Patch(ctx, to.DeepCopy(), client.MergeFrom(o.files[to.id()])); err != nil {
			return fmt.Errorf("updating %s: %w", to.GetName(), err)
		}
		o.files[to.id()] = to.Unstructured
	}
	return nil
}

// Delete deletes the applied objects, the last one first.
func (o *Objects) Delete(ctx context.Context) error {
	for ; o.undeleted > 0; o.undeleted-- {
		last := o.Applied[o.undeleted-1]
		if err := o.session.Client.Delete(ctx, last.DeepCopy(), InBackground); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s: %w", last.GetName(), err)
		}
	}
	return nil
}
