package env

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file makes the workload's objects in another namespace, or under another name.

// CopyToNewNamespace creates a namespace, and in it a copy of each object that the workload has in the namespace of the applied ones.
func (o *Objects) CopyToNewNamespace(ctx context.Context) (*corev1.Namespace, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "telltale-copy-"}}
	if err := o.session.Client.Create(ctx, namespace); err != nil {
		return nil, fmt.Errorf("creating a namespace: %w", err)
	}
	home := o.Applied[0].GetNamespace()
	for _, original := range slices.Concat(o.Given, o.Applied) {
		if original.GetNamespace() != home {
			continue
		}
		twin := o.fromFile(original)
		twin.SetNamespace(namespace.Name)
		if err := o.create(ctx, twin); client.IgnoreAlreadyExists(err) != nil {
			return nil, fmt.Errorf("creating %s: %w", twin.Ref(), err)
		}
		o.Given = append(o.Given, twin)
		if slices.Contains(o.Applied, original) {
			o.Copies = append(o.Copies, twin)
		}
	}
	return namespace, nil
}

// GiveLongestName gives the last applied object, which is yet to be created, the longest name that the apiserver and the webhooks take.
// It reports whether that is longer than its own.
func (o *Objects) GiveLongestName(ctx context.Context) bool {
	last := o.Applied[len(o.Applied)-1]
	name := last.GetName()
	longer := func(by int) string { return name + strings.Repeat("x", by) }
	tooLong := sort.Search(validation.DNS1123SubdomainMaxLength-len(name)+1, func(by int) bool {
		candidate := last.DeepCopy()
		candidate.SetName(longer(by))
		return o.session.Client.Create(ctx, candidate, client.DryRunAll) != nil
	})
	if tooLong <= 1 {
		return false
	}
	last.SetName(longer(tooLong - 1))
	return true
}
