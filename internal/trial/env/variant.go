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
)

// This file gives the workload's objects another spec.

// Variant is one of the workload's objects, as its file has it and as another spec does.
type Variant struct {
	Sample, Other Object
	Given         bool
}

// Variants returns the object that a pattern names, with a JSON Patch as its other spec. With no pattern, it returns those that the
// workload updates.
func (e *Env) Variants(object scenario.Pattern, patch string) (variants []Variant, err error) {
	files, others := slices.Concat(e.Workload.Apply, e.Workload.Given), e.Workload.Update
	if object != "" {
		i := slices.IndexFunc(files, object.Matches)
		if i < 0 {
			return nil, fmt.Errorf("no given or applied object is %s", object)
		}
		other, err := otherspec.Apply(patch, files[i])
		if err != nil {
			return nil, err
		}
		others = []*unstructured.Unstructured{other}
	}
	for _, other := range others {
		i := slices.IndexFunc(files, func(file *unstructured.Unstructured) bool { return install.ID(file) == install.ID(other) })
		if i < 0 {
			return nil, fmt.Errorf("the patch changes the name of the %s", object)
		}
		both, err := e.Objects.Fill([]*unstructured.Unstructured{files[i], other})
		if err != nil {
			return nil, err
		}
		v := Variant{Sample: both[0], Other: both[1], Given: i >= len(e.Workload.Apply)}
		if !v.Given {
			e.Objects.annotate(v.Sample)
			e.Objects.annotate(v.Other)
		}
		variants = append(variants, v)
	}
	return variants, nil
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
