package step

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/record"
)

// submit creates, updates or deletes the objects, as far as it can, and returns what a webhook has put in its way. Once the fault has
// fired, that may also be a refusal.
func (o *objects) submit(phase record.Phase, applied, fired bool) (obstacle error) {
	s := o.scene
	switch phase {
	case record.Update:
		obstacle = o.update()
	case record.Delete:
		obstacle = o.remove()
	case record.Remake:
		for _, old := range o.applied[len(o.remade):] {
			o.remade = append(o.remade, o.anew(old))
		}
		obstacle = o.apply(o.remade)
	default:
		if obstacle = o.admit(); obstacle != nil {
			return obstacle
		}
		if obstacle = o.giveRest(); obstacle == nil && applied {
			obstacle = o.apply(o.applied)
		}
	}
	if s.Subject.File.Manifest == nil || !plane.WebhookFailed(obstacle) && !fired {
		s.Must(obstacle, "submitting the objects")
	}
	return obstacle
}

// admit returns nil once the subject's webhooks have answered.
func (o *objects) admit() (err error) {
	if !o.admitted {
		err = webhooksReady(o.scene)
		o.admitted = err == nil
	}
	return err
}

func (o *objects) giveRest() error {
	for _, given := range o.given {
		if !o.created[given.Unstructured] && given != o.absent {
			if err := o.give(given); err != nil {
				return fmt.Errorf("creating %s: %w", given.GetName(), err)
			}
		}
	}
	return nil
}

func (o *objects) apply(objects []object) error {
	s := o.scene
	for _, next := range objects {
		if !o.created[next.Unstructured] {
			if err := s.Client.Create(s.Ctx, next.Unstructured); err != nil {
				return fmt.Errorf("creating %s: %w", next.GetName(), err)
			}
		}
		o.created[next.Unstructured] = true
	}
	if !slices.ContainsFunc(objects, func(applied object) bool { holds, _, _ := o.done.Holds(applied.Unstructured); return !holds }) {
		s.Broken("done holds as soon as the objects are created, so it says nothing about the subject")
	}
	return nil
}

func (o *objects) update() error {
	for ; len(o.updates) > 0; o.updates = o.updates[1:] {
		next := o.updates[0]
		if err := o.scene.Client.Patch(o.scene.Ctx, next.to.DeepCopy(), client.MergeFrom(next.from)); err != nil {
			return fmt.Errorf("updating %s: %w", next.to.GetName(), err)
		}
		o.files[install.ID(next.to)] = next.to
	}
	return nil
}

func (o *objects) remove() error {
	for ; o.left > 0; o.left-- {
		last := o.applied[o.left-1]
		if err := o.scene.Client.Delete(o.scene.Ctx, last.DeepCopy(), inBackground); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s: %w", last.GetName(), err)
		}
	}
	return nil
}

// inBackground deletes as kubectl does.
const inBackground = client.PropagationPolicy(metav1.DeletePropagationBackground)
