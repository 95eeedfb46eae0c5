package step

import (
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
)

// This file does to given objects, and to children, what another user of the cluster might.

func (o *objects) find(ref record.Ref) object {
	i := slices.IndexFunc(o.given, func(given object) bool { return given.resource == ref.Resource && given.ref().Target() == ref.Target() })
	if i < 0 {
		o.scene.Broken("%s is not among the given objects", ref)
	}
	return o.given[i]
}

// takeAway deletes a given object, unless the subject's webhooks guard it.
func (o *objects) takeAway(ref record.Ref) {
	s := o.scene
	o.absent = o.find(ref)
	if err := client.IgnoreNotFound(s.Client.Delete(s.Ctx, o.absent.DeepCopy(), inBackground, client.GracePeriodSeconds(0))); !turnedDown(err) {
		s.Must(err, "taking away "+ref.String())
	}
}

// bringBack creates the object that is missing, and reports whether it was.
func (o *objects) bringBack() bool {
	s, back := o.scene, o.anew(o.absent)
	s.Fault("%s arrives", back.ref())
	var err error
	s.Await(back.GetName()+" to be accepted", func() error { // a webhook may be down
		if err = o.give(back); apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	})
	if err != nil {
		return false
	}
	if !o.created[o.absent.Unstructured] && o.early(back) {
		o.late = object{back.DeepCopy(), back.resource}
	}
	o.given = append(o.given, back)
	return true
}

// tamper changes the field of a child at a JSON pointer or, with none, deletes the child. It reports whether that was allowed.
func (o *objects) tamper(child *unstructured.Unstructured, pointer string) bool {
	s := o.scene
	var err error
	if pointer == "" {
		err = s.Client.Delete(s.Ctx, child.DeepCopy(), inBackground)
	} else {
		patch, _ := json.Marshal([]judge.Replacement{judge.Tampering(child, pointer)})
		err = s.Client.Patch(s.Ctx, child.DeepCopy(), client.RawPatch(types.JSONPatchType, patch))
	}
	if !turnedDown(err) && !apierrors.IsNotFound(err) {
		s.Must(err, "tampering with "+child.GetName())
	}
	return err == nil
}

// turnedDown reports whether admission has refused a change.
func turnedDown(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}
