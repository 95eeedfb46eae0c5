package fault

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/plane/nodes"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial/env"
)

// The faults on the pods of a child, which is a Pod, a Deployment, a StatefulSet, a DaemonSet or a ReplicaSet.
var (
	// Unready has the readiness probes of the present pods fail. A pod that takes the place of one is healthy.
	Unready = onPods("unready", "the pods of %[1]s turn unready", true, failContainers(nodes.SetUnready))
	// CrashLooping is Unready with containers that have crashed.
	CrashLooping = onPods("crash-looping", "the pods of %[1]s are in CrashLoopBackOff", true, failContainers(nodes.SetCrashLooping))
	// Pending leaves no room for the pods: those that run are deleted, and new ones are unschedulable.
	Pending = onPods("pending", "no node has room for the pods of %[1]s", true, keepPending)
	// PodDeleted deletes the first pod, which is a StatefulSet's usual leader.
	PodDeleted = onPods("pod-deleted", "the first pod of %[1]s is deleted", false, deleteFirst)
)

// podFault does something to the pods that a child has now.
type podFault func(ctx context.Context, e *env.Env, f *env.Fault, pods []record.Version) error

func onPods(name, sentence string, failsPods bool, hit podFault) *Kind {
	return &Kind{
		Name: name, sentence: sentence, Traits: record.Traits{HitsChild: true, FailsPods: failsPods}, NeedsSubject: true,
		Cost: 20 * time.Second, apiKeys: []string{"object"}, check: checkChild,
		inject: func(ctx context.Context, e *env.Env, f *env.Fault) error {
			if e.Objects.Scheduler == nil {
				return stage.Skip{Reason: name + " needs a node whose kubelet and scheduler telltale plays"}
			}
			f.Object = childOf(f)
			if err := e.CatchUp(ctx); err != nil {
				return err
			}
			pods := analysis.PodsOf(e.Record, f.Object, e.Record.End)
			if (f.Phase != record.Create || name != "pending") && !slices.ContainsFunc(pods, analysis.PodIsReady) {
				return env.ErrStop
			}
			e.Fire(f)
			if err := hit(ctx, e, f, pods); env.TurnedDown(err) {
				e.Unfire(f)
				return env.ErrStop
			} else if err != nil {
				return fmt.Errorf("changing the pods of %s: %w", f.Object, err)
			}
			return e.CatchUp(ctx)
		},
	}
}

func failContainers(fail func(*corev1.Pod, metav1.Time)) podFault {
	return func(ctx context.Context, e *env.Env, f *env.Fault, pods []record.Version) error {
		f.OnLift(func(ctx context.Context) error { return setStatuses(ctx, e, pods, nodes.SetHealthy) })
		return setStatuses(ctx, e, pods, fail)
	}
}

// setStatuses changes the status of each of the pods that still runs.
func setStatuses(ctx context.Context, e *env.Env, pods []record.Version, change func(*corev1.Pod, metav1.Time)) error {
	for _, v := range pods {
		stored := e.Recorder.Stored(v.UID)
		if stored == nil {
			continue
		}
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			var pod corev1.Pod
			err := e.Client.Get(ctx, client.ObjectKeyFromObject(stored), &pod)
			if err != nil || pod.UID != v.UID || pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning || pod.Status.StartTime == nil {
				return err
			}
			change(&pod, metav1.NewTime(e.Plane.Clock.Now()))
			return e.Client.Status().Update(ctx, &pod)
		})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func keepPending(ctx context.Context, e *env.Env, f *env.Fault, pods []record.Version) error {
	scheduler, child := e.Objects.Scheduler, f.Object
	scheduler.Withhold(ctx, func(pod *corev1.Pod) bool {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
		return err == nil && analysis.IsPodOf(child, &unstructured.Unstructured{Object: content})
	})
	f.OnLift(func(ctx context.Context) error { scheduler.Withhold(ctx, nil); return nil })
	return deletePods(ctx, e, pods)
}

func deleteFirst(ctx context.Context, e *env.Env, f *env.Fault, pods []record.Version) error {
	f.Victim = pods[0].Ref
	return deletePods(ctx, e, pods[:1])
}

func deletePods(ctx context.Context, e *env.Env, pods []record.Version) error {
	for _, v := range pods {
		stored := e.Recorder.Stored(v.UID)
		if stored == nil {
			continue
		}
		if err := client.IgnoreNotFound(e.Client.Delete(ctx, stored.DeepCopy(), env.InBackground)); err != nil {
			return err
		}
	}
	return nil
}
