package fault

import (
	"cmp"
	"context"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file has the faults that make a copy of the workload in another namespace, and then delete it.

// Namesake deletes the copies of the applied objects.
var Namesake = &Kind{
	Name: "copy-deleted", sentence: "namesakes of %[1]s are made in another namespace, and deleted", target: "the objects",
	NeedsSubject: true, Cost: 12 * time.Second, apiKeys: []string{}, check: requireRules,
	inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
		return copyAndDelete(ctx, e, f, record.DeleteCopy, func(*corev1.Namespace) (all []client.Object) {
			for _, twin := range slices.Backward(e.Objects.Copies) {
				all = append(all, twin.DeepCopy())
			}
			return all
		})
	},
}

// Namespace deletes the namespace of the copies. It is never the sample's own, which may be default and so cannot be deleted.
var Namespace = &Kind{
	Name: "terminated", sentence: "copies of %[1]s are deleted with their namespace", target: "the objects",
	NeedsSubject: true, Cost: 12 * time.Second, apiKeys: []string{}, check: requireRules,
	inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
		return copyAndDelete(ctx, e, f, record.DeleteNamespace, func(namespace *corev1.Namespace) []client.Object { return []client.Object{namespace} })
	},
}

// copyAndDelete deletes what doomed returns, once the copies are done. If they do not get done, the workload may be tied to its
// namespace, and the fault has not fired.
func copyAndDelete(ctx context.Context, e *env.Env, f *env.Fault, deletion record.Action, doomed func(*corev1.Namespace) []client.Object) error {
	if err := e.Begin(ctx, record.Copy); err != nil {
		return err
	}
	if err := e.Recorder.Follow(ctx, "namespaces"); err != nil {
		return err
	}
	e.Fire(f)
	namespace, err := e.Objects.CopyToNewNamespace(ctx)
	if err != nil {
		return stopIfTurnedDown(e, f, err)
	}
	for _, given := range e.Objects.Given { // or the stand-in for the namespace controller would not see them
		err = cmp.Or(err, e.Recorder.Follow(ctx, given.Resource))
	}
	if err != nil {
		return err
	}
	allCopies := func(test func(stored *unstructured.Unstructured) bool) func(*record.Record) bool {
		return func(*record.Record) bool {
			return !slices.ContainsFunc(e.Objects.Copies, func(twin env.Object) bool { return !test(e.Recorder.Stored(twin.GetUID())) })
		}
	}
	done, err := e.Await(ctx, e.Baseline.Tell+e.Baseline.Paces[record.Create].Needs, allCopies(func(stored *unstructured.Unstructured) bool {
		if stored == nil {
			return false
		}
		holds, _, _ := e.Objects.Done.Holds(stored) // the clean runs have shown that it can be evaluated
		return holds
	}))
	if err != nil {
		return err
	}
	if !done {
		e.Logf("the copies do not get done in another namespace")
		e.Unfire(f)
		return env.ErrStop
	}
	if err := cmp.Or(e.Settle(ctx), e.Begin(ctx, deletion)); err != nil {
		return err
	}
	for _, object := range doomed(namespace) {
		e.Logf("%s is deleted", path.Join(object.GetNamespace(), object.GetName()))
		if err := e.Client.Delete(ctx, object, env.InBackground); client.IgnoreNotFound(err) != nil {
			return stopIfTurnedDown(e, f, err)
		}
	}
	gone, err := e.AwaitRecovery(ctx, allCopies(func(stored *unstructured.Unstructured) bool { return stored == nil }))
	if !gone || err != nil {
		return err
	}
	return e.Settle(ctx)
}
