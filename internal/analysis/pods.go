package analysis

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// This file reads what has become of the pods of a child. A child is named as in a fault's Object: by its kind and by state.NameOf, or
// with no name for all of its kind.

// IsPodOf reports whether a pod keeps running for a child: it is that child, or belongs to that Deployment, StatefulSet, DaemonSet or ReplicaSet.
func IsPodOf(child record.Ref, pod *unstructured.Unstructured) bool {
	kind, name := "Pod", state.NameOf(pod)
	if owner := metav1.GetControllerOf(pod); owner != nil && owner.APIVersion == "apps/v1" && pod.GetGenerateName() != "" {
		kind, name = owner.Kind, owner.Name
		if deployment, hashed := strings.CutSuffix(name, "-"+pod.GetLabels()["pod-template-hash"]); hashed && kind == "ReplicaSet" {
			kind, name = "Deployment", deployment
		}
		name = state.MaskIDsAndTimes(pod.GetNamespace() + "/" + name)
	}
	prefix, generated := strings.CutSuffix(cmp.Or(child.Name, "*"), "*")
	return keepsRunning(pod) && kind == child.Kind && (name == prefix || generated && strings.HasPrefix(name, prefix))
}

func keepsRunning(pod *unstructured.Unstructured) bool {
	policy, _ := FieldOf(pod.Object, "/spec/restartPolicy").(string)
	return cmp.Or(policy, "Always") == "Always"
}

// LivePods returns the pods that have been made by a moment to keep running, and are not being deleted. They are in order of their names.
func LivePods(r *record.Record, at record.Time) []record.Version {
	pods := slices.DeleteFunc(slices.Collect(maps.Values(r.Latest(at))), func(v record.Version) bool {
		old := slices.ContainsFunc(r.Originals, func(original record.Version) bool { return original.UID == v.UID })
		return v.Resource != "pods" || v.IsDeleting() || old || r.IsGiven(v.UID) || r.IsApplied(v.UID) || !keepsRunning(v.Object())
	})
	slices.SortFunc(pods, func(a, b record.Version) int { return cmp.Compare(a.Target(), b.Target()) })
	return pods
}

// PodsOf returns those of the LivePods that are a child's.
func PodsOf(r *record.Record, child record.Ref, at record.Time) []record.Version {
	return slices.DeleteFunc(LivePods(r, at), func(v record.Version) bool { return !IsPodOf(child, v.Object()) })
}

// PodIsReady reports whether a pod has the condition Ready.
func PodIsReady(pod record.Version) bool {
	return slices.Contains(state.Status(pod.Object()), state.Field{Path: "status.conditions[Ready].status", Value: "True", Text: true})
}

// PodsAreDown reports whether, at a moment, the child that the fault has hit has pods and none of them is Ready.
func PodsAreDown(r *record.Record, at record.Time) bool {
	pods := PodsOf(r, r.Fault.Object, at)
	return len(pods) > 0 && !slices.ContainsFunc(pods, PodIsReady)
}

// PatienceForPods is how long pods are kept Pending to see whether the objects get done without them.
func (b *Baseline) PatienceForPods() time.Duration { return b.Hold + 2*b.Paces[record.Create].Needs }

// WaitedForPods reports whether the record shows that the subject waits for the pods of the child that the fault has hit. While those
// alone were kept Pending from the start, for far longer than a clean run takes, the objects did not get done.
func (b *Baseline) WaitedForPods(r *record.Record) bool {
	held, ok := r.Step(record.Create, record.PodsDown)
	sameChild := slices.ContainsFunc(r.Faults, func(f record.Fault) bool {
		return f.FailsPods && f.Phase == record.Create && f.Object == r.Fault.Object
	})
	return ok && sameChild && held.Ended-held.Began >= b.PatienceForPods() && PodsAreDown(r, held.Ended) && !r.Reached(record.Create, held.Ended)
}

// HasReadyTwin reports whether, at a moment, another child has a Ready pod with the same images as those that the fault has hit. An
// operator that makes a Pod or a StatefulSet for each replica may do without one of them.
func HasReadyTwin(r *record.Record, at record.Time) bool {
	down := PodsOf(r, r.Fault.Object, at)
	return len(down) > 0 && slices.ContainsFunc(LivePods(r, at), func(other record.Version) bool {
		return PodIsReady(other) && slices.Equal(imagesOf(other), imagesOf(down[0]))
	})
}

func imagesOf(pod record.Version) (images []any) {
	containers, _ := FieldOf(pod.Content, "/spec/containers").([]any)
	for _, container := range containers {
		fields, _ := container.(map[string]any)
		images = append(images, fields["image"])
	}
	return images
}

// PodTurnover is what has become of pods since a fault deleted one, or made some fail.
type PodTurnover struct {
	// Twice are replacements that were deleted in their turn, and Recovered are failed pods that were deleted once they were Ready again.
	Twice, Recovered []record.Version
	// Bystanders are deleted pods that the fault had not hit.
	Bystanders []record.Version
	// Before and After count the LivePods when the fault fired, and at the end.
	Before, After int
}

// PodTurnoverIn returns that of a record's fault. A pod that is deleted while the fault keeps it from running does not count.
func (b *Baseline) PodTurnoverIn(r *record.Record) PodTurnover {
	f, before := r.Fault, LivePods(r, r.Fault.Fired)
	t := PodTurnover{Before: len(before), After: len(LivePods(r, r.End))}
	last := r.Latest(f.Fired)
	for _, v := range r.Versions[len(r.Until(f.Fired)):] {
		previous := last[v.UID]
		last[v.UID] = v
		if v.Resource != "pods" || !v.IsDeleting() || previous.IsDeleting() || v.UID == f.Victim.UID || !keepsRunning(v.Object()) {
			continue
		}
		failed := f.FailsPods && IsPodOf(f.Object, v.Object())
		mayBeDown := failed && (f.Lifted == 0 || v.At <= f.Lifted+b.Quiet)
		isNew := !slices.ContainsFunc(before, func(old record.Version) bool { return old.UID == v.UID })
		switch {
		case r.IsGiven(v.UID), mayBeDown && (!isNew || !PodIsReady(previous)):
		case f.FailsPods && !failed && PodsAreDown(r, v.At): // a group may be restarted for as long as a member is down
			t.Bystanders = append(t.Bystanders, v)
		case isNew:
			t.Twice = append(t.Twice, v)
		case failed:
			t.Recovered = append(t.Recovered, v)
		default:
			t.Bystanders = append(t.Bystanders, v)
		}
	}
	return t
}
