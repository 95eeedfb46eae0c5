package env

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/record"
)

// Write makes one request, and returns the object as the reply has it.
type Write func(context.Context) (*unstructured.Unstructured, error)

// Put returns a Write that creates an object or, if it is there, patches it with what differs from its last file. The trial learns of
// the object only if the Write succeeds.
func (e *Env) Put(ctx context.Context, to Object) (Write, error) {
	o, id := e.Objects, to.id()
	applied := slices.ContainsFunc(o.Applied, func(a Object) bool { return a.id() == id })
	if applied {
		o.annotate(to)
	}
	if err := e.Recorder.Follow(ctx, to.Resource); err != nil {
		return nil, err
	}
	if err := e.Recorder.catchUp(ctx); err != nil {
		return nil, err
	}
	old, known := o.Current(to)
	file := to.DeepCopy()
	if stored := e.Recorder.Stored(old.GetUID()); stored != nil {
		if stored.GetDeletionTimestamp() != nil {
			return nil, fmt.Errorf("%s is still being deleted; expect it to be gone first", old.Ref())
		}
		return func(ctx context.Context) (*unstructured.Unstructured, error) {
			patched := to.DeepCopy()
			err := e.Client.Patch(ctx, patched, client.MergeFrom(o.files[id]))
			if err == nil {
				o.files[id] = file
				e.NoteUpdate()
			}
			return patched, err
		}, nil
	}
	if known && old == o.absent && len(e.ActiveFaults()) > 0 { // it comes when the fault is lifted
		o.files[id] = file
		return func(context.Context) (*unstructured.Unstructured, error) { return &unstructured.Unstructured{}, nil }, nil
	}
	return func(ctx context.Context) (*unstructured.Unstructured, error) {
		if err := o.create(ctx, to); err != nil {
			return nil, err
		}
		o.files[id] = file
		switch {
		case applied && old.GetUID() != "":
			o.Remade = append(o.Remade, to)
			e.enterPhase(record.Remake)
		case known && old.GetUID() == "":
			old.Object, o.created[old.Unstructured] = to.Object, true
		default:
			o.Given = append(o.Given, to)
		}
		return to.Unstructured, nil
	}, nil
}

// ResolveNames follows the filling in of templates. An object that is yet to be applied, and whose name or namespace holds a kept
// value, is known by its real name from now on.
func (o *Objects) ResolveNames(templates []*unstructured.Unstructured, filled []Object) error {
	unresolved, err := o.Fill(templates)
	if err != nil {
		return err
	}
	for n, resolved := range filled {
		i := slices.IndexFunc(o.Applied, func(applied Object) bool { return applied.id() == unresolved[n].id() })
		if _, known := o.Current(resolved); known || i < 0 {
			continue
		}
		o.Applied[i].SetNamespace(resolved.GetNamespace())
		o.Applied[i].SetName(resolved.GetName())
		if err := o.session.Show(resolved.Unstructured); err != nil {
			return err
		}
	}
	return nil
}

// NoteUpdate says that the present step has changed one of the trial's objects. If anything has been applied, that begins the phase Update.
func (e *Env) NoteUpdate() {
	if e.Script.LastApplied.Unstructured != nil {
		e.enterPhase(record.Update)
	}
}

// enterPhase puts the present step, and those that follow, into a phase.
func (e *Env) enterPhase(phase record.Phase) {
	e.Phase, e.Recorder.steps[len(e.Recorder.steps)-1].Phase = phase, phase
}
