package env

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/scenario"
)

// This file takes a given object away, and brings it back.

// FindGiven returns the first given object that a pattern names.
func (o *Objects) FindGiven(pattern scenario.Pattern) (Object, error) {
	i := slices.IndexFunc(o.Given, func(given Object) bool { return pattern.Matches(given.Unstructured) })
	if i < 0 {
		return Object{}, fmt.Errorf("no given object is %s", pattern)
	}
	return o.Given[i], nil
}

// TakeAway deletes a given object, unless the subject's webhooks guard it. One that has not been created yet is withheld.
func (o *Objects) TakeAway(ctx context.Context, given Object) error {
	o.absent = given
	if !o.created[given.Unstructured] {
		return nil
	}
	if err := client.IgnoreNotFound(o.session.Client.Delete(ctx, given.DeepCopy(), InBackground, client.GracePeriodSeconds(0))); err != nil && !TurnedDown(err) {
		return fmt.Errorf("taking away %s: %w", given.Ref(), err)
	}
	return nil
}

// BringBack creates the object that is missing, and reports whether it really was.
func (o *Objects) BringBack(ctx context.Context) (wasMissing bool, err error) {
	absent, back := o.absent, o.fromFile(o.absent)
	o.session.Logf("%s arrives", back.Ref())
	err = awaitSetUp(ctx, o.session, back.GetName()+" to be accepted", func() error { // a webhook may be down
		err := o.create(ctx, back)
		wasMissing = err == nil
		return client.IgnoreAlreadyExists(err)
	})
	if !wasMissing {
		return false, err
	}
	if !o.created[absent.Unstructured] && o.early(back) {
		o.late = Object{back.DeepCopy(), back.Resource}
	}
	o.Given = append(o.Given, back)
	return true, nil
}
