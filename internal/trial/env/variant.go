package env

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/otherspec"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/workload"
)

// This file gives the workload's objects another spec.

// Variant is one of the workload's objects, as its file has it and as another spec does.
type Variant struct {
	Sample, Other Object
	Given         bool
}

// SpecChanges returns the changes that lead from the sample to the spec of a fault with the effect other-spec. Each has all objects that
// differ from the sample by then, so the last one is the whole of that spec.
func (e *Env) SpecChanges(f scenario.Fault) (changes [][]Variant, err error) {
	files, steps := slices.Concat(e.Workload.Apply, e.Workload.Given), e.Workload.ObjectUpdates()
	if f.Object != "" {
		i := slices.IndexFunc(files, f.Object.Matches)
		if i < 0 {
			return nil, fmt.Errorf("no given or applied object is %s", f.Object)
		}
		versions, err := otherspec.Versions(f.Patches(), files[i])
		if err != nil {
			return nil, err
		}
		steps = nil
		for _, version := range versions {
			steps = append(steps, workload.Update{Objects: []*unstructured.Unstructured{version}})
		}
	}
	var variants []Variant
	for _, step := range steps {
		for _, other := range step.Objects {
			v, err := e.variantOf(other)
			if err != nil {
				return nil, err
			}
			variants = append(slices.DeleteFunc(variants, func(earlier Variant) bool { return earlier.Other.id() == v.Other.id() }), v)
		}
		changes = append(changes, slices.Clone(variants))
	}
	return changes, nil
}

// variantOf pairs another version of an object with the workload's own.
func (e *Env) variantOf(other *unstructured.Unstructured) (Variant, error) {
	files := slices.Concat(e.Workload.Apply, e.Workload.Given)
	i := slices.IndexFunc(files, func(file *unstructured.Unstructured) bool { return install.ID(file) == install.ID(other) })
	if i < 0 {
		return Variant{}, fmt.Errorf("the patch changes the name of the %s", other.GetKind())
	}
	both, err := e.Objects.Fill([]*unstructured.Unstructured{files[i], other})
	if err != nil {
		return Variant{}, err
	}
	v := Variant{Sample: both[0], Other: both[1], Given: i >= len(e.Workload.Apply)}
	if !v.Given {
		e.Objects.annotate(v.Sample)
		e.Objects.annotate(v.Other)
	}
	return v, nil
}

// Rewrite gives one of the objects a new file, with which it is created from now on. If it exists, it is patched with what differs.
func (o *Objects) Rewrite(ctx context.Context, to Object) error {
	current, _ := o.Current(to)
	if !o.created[current.Unstructured] {
		current.Object = to.DeepCopy().Object
	} else if err := o.session.Client.Patch(ctx, to.DeepCopy(), client.MergeFrom(o.files[to.id()])); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("changing %s: %w", to.GetName(), err)
	}
	o.files[to.id()] = to.DeepCopy()
	return nil
}
