package step

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/record"
)

// This file has a scenario's steps apply, update, patch and delete.

// write makes one request, and returns the object as the reply has it.
type write func() (*unstructured.Unstructured, error)

// change performs such a step, and returns the revision of its last write, or zero for a deletion.
func (d *director) change(step scenario.Step) (revision uint64) {
	var writes []write
	objects := fill(d.Scene, step.Objects, d.servers.variables)
	switch {
	case step.Delete != "":
		writes = d.deletions(step, objects)
	case step.JSON != nil:
		writes = d.patches(step)
	default:
		// What the others refer to comes first.
		for _, custom := range []bool{false, true} {
			for _, o := range objects {
				if record.CustomGroup(o.GroupVersionKind().Group) == custom {
					writes = append(writes, d.put(o))
				}
			}
		}
		if step.Apply != "" {
			d.last = objects[len(objects)-1]
		}
	}
	d.recorder.begin(record.Step{Phase: d.phase, Action: record.Submit})
	d.Fault("step %d: %s %s", d.number, step.Key, cmp.Or(step.Apply, step.Update, step.Delete, string(step.Of), "the object"))
	var obstacle error
	limit := d.Timing.Scale(step.Within.Or(d.Timing.Answer()))
	d.await(limit, func(r *record.Record) bool {
		for obstacle = d.objects.submit(record.Create, false, r.Fired > 0); obstacle == nil && len(writes) > 0; {
			var written *unstructured.Unstructured
			if written, obstacle = writes[0](); obstacle == nil {
				revision, writes = number(written.GetResourceVersion()), writes[1:]
			}
		}
		// A webhook that is down may come back, and one that refuses under a fault may relent.
		return obstacle == nil || !plane.WebhookFailed(obstacle) && (r.Fired == 0 || !turnedDown(obstacle)) && d.objects.admitted
	})
	if d.survives(); obstacle != nil && d.now.Fired > 0 && (plane.WebhookFailed(obstacle) || apierrors.IsForbidden(obstacle) || !d.objects.admitted) {
		d.fail(fmt.Sprintf("within %s, the subject's webhooks let it through", limit), obstacle.Error())
	}
	d.Must(obstacle, fmt.Sprint("step ", d.number))
	return revision
}

// current returns the last of our objects with the ID of one.
func (d *director) current(o object) (object, bool) {
	for _, ours := range slices.Backward(d.objects.all()) {
		if install.ID(ours.Unstructured) == install.ID(o.Unstructured) {
			return ours, true
		}
	}
	return o, false
}

// put creates an object or, if it is there, patches it with what differs from its last file.
func (d *director) put(to object) write {
	o, id := d.objects, install.ID(to.Unstructured)
	applied := slices.ContainsFunc(o.applied, func(a object) bool { return install.ID(a.Unstructured) == id })
	if applied {
		annotate(d.Scene, to)
	}
	d.Must(d.recorder.journal.follow(d.Ctx, to.resource), "recording")
	d.recorder.catchUp()
	old, known := d.current(to)
	if now := d.recorder.journal.present()[old.GetUID()]; now != nil {
		if now.GetDeletionTimestamp() != nil {
			d.Broken("step %d: %s is still being deleted; expect it to be gone first", d.number, old.ref())
		}
		from := o.files[id]
		o.files[id] = to.DeepCopy()
		d.updated()
		return func() (*unstructured.Unstructured, error) {
			patched := to.DeepCopy()
			return patched, d.Client.Patch(d.Ctx, patched, client.MergeFrom(from))
		}
	}
	o.files[id] = to.DeepCopy()
	switch {
	case known && old == o.absent && !d.servers.lifted: // it comes when the fault is lifted
		return func() (*unstructured.Unstructured, error) { return &unstructured.Unstructured{}, nil }
	case applied && old.GetUID() != "":
		o.remade, d.phase = append(o.remade, to), record.Remake
	case known && old.GetUID() == "":
		old.Object, to = to.Object, old
	default:
		o.given, o.created[to.Unstructured] = append(o.given, to), true // or Submit would see to it
	}
	return func() (*unstructured.Unstructured, error) {
		err := o.give(to)
		o.created[to.Unstructured] = err == nil || !applied
		return to.Unstructured, err
	}
}

// updated notes a change to objects that the subject has been given to act on.
func (d *director) updated() {
	if d.last.Unstructured != nil {
		d.phase = record.Update
	}
}

// find returns the objects that a pattern names, once there is one.
func (d *director) find(pattern scenario.Pattern) (found []object) {
	d.await(d.Timing.Reaction(), func(*record.Record) bool {
		found = slices.DeleteFunc(d.viewAt(d.present()).objects(), func(o object) bool { return !pattern.Matches(o.Unstructured) })
		return len(found) > 0
	})
	if d.survives(); len(found) == 0 {
		d.Broken("step %d: there is no %s", d.number, pattern)
	}
	return found
}

func (d *director) patches(step scenario.Step) (writes []write) {
	targets, kind := []object{d.last}, types.MergePatchType
	if step.Of != "" {
		targets = d.find(step.Of)
	}
	var merge struct{ Status json.RawMessage }
	if json.Unmarshal(step.JSON, &merge) != nil {
		kind = types.JSONPatchType
	}
	if slices.ContainsFunc(targets, func(o object) bool { _, ours := d.current(o); return ours }) {
		d.updated()
	}
	for _, target := range targets {
		writes = append(writes, func() (*unstructured.Unstructured, error) {
			patched, patch := target.DeepCopy(), client.RawPatch(kind, step.JSON)
			err := d.Client.Patch(d.Ctx, patched, patch)
			if err == nil && merge.Status != nil { // without the subresource, that has stored it
				err = client.IgnoreNotFound(d.Client.Status().Patch(d.Ctx, patched, patch))
			}
			return patched, err
		})
	}
	return writes
}

func (d *director) deletions(step scenario.Step, targets []object) (writes []write) {
	if pattern := scenario.Pattern(step.Delete); pattern.Valid() {
		targets = d.find(pattern)
	} else if step.Delete == scenario.Applied {
		targets = d.applied()
	}
	for _, target := range slices.Backward(targets) {
		if ours, _ := d.current(target); slices.Contains(d.applied(), ours) {
			d.phase = record.Delete
		}
		writes = append(writes, func() (*unstructured.Unstructured, error) {
			return &unstructured.Unstructured{}, client.IgnoreNotFound(d.Client.Delete(d.Ctx, target.DeepCopy(), inBackground))
		})
	}
	return writes
}

// applied returns the objects that the subject has been given to act on, each as it was last made.
func (d *director) applied() (objects []object) {
	for _, first := range d.objects.applied {
		if o, _ := d.current(first); o.GetUID() != "" {
			objects = append(objects, o)
		}
	}
	return objects
}
