// Package events records Kubernetes Events, whichever of the two Event APIs wrote them, and has Gomega matchers for them.
package events

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/internal/plane/follow"
)

// Recorder records the Events of all namespaces. It is safe for concurrent use.
//
// Both Event APIs show the same stored objects, so one watch sees all: an events.k8s.io Event's note is the Message
// here, and what it regards is the InvolvedObject.
type Recorder struct {
	resource dynamic.ResourceInterface
	since    string
	watch    *follow.Watch

	mu     sync.Mutex
	events Events
	index  map[types.UID]int
}

// Record records what is written from now until Stop. ctx bounds only the start.
func Record(ctx context.Context, config *rest.Config) (*Recorder, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("recording Events: %w", err)
	}
	r := &Recorder{resource: client.Resource(corev1.SchemeGroupVersion.WithResource("events")), index: map[types.UID]int{}}
	list, err := r.resource.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, fmt.Errorf("recording Events: %w", err)
	}
	r.since = list.GetResourceVersion()
	r.watch, err = follow.Start(r.resource, "", r.since, func(change watch.EventType, object *unstructured.Unstructured) {
		if change != watch.Deleted {
			r.observe(object)
		}
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Stop ends the recording. What was recorded stays readable.
func (r *Recorder) Stop() { r.watch.Stop() }

// Sync returns once every Event that the apiserver has already stored is recorded. Call it before asserting absence.
func (r *Recorder) Sync(ctx context.Context) error {
	for options := (metav1.ListOptions{Limit: 500}); ; {
		list, err := r.resource.List(ctx, options)
		if err != nil {
			return fmt.Errorf("listing Events: %w", err)
		}
		for i := range list.Items {
			if newer(list.Items[i].GetResourceVersion(), r.since) {
				r.observe(&list.Items[i])
			}
		}
		options.Continue = list.GetContinue()
		if options.Continue == "" {
			return r.watch.Err()
		}
	}
}

// All returns every recorded Event, and an error if the recording has a gap. It suits Gomega's Eventually.
func (r *Recorder) All() (Events, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events), r.watch.Err()
}

// For returns a function like All for the Events about one object, to pass to Gomega's Eventually.
func (r *Recorder) For(object metav1.Object) func() (Events, error) {
	return func() (Events, error) { return r.where(func(e Event) bool { return e.regards(object) }) }
}

func (r *Recorder) where(keep func(Event) bool) (Events, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.events.where(keep), r.watch.Err()
}

func (r *Recorder) observe(object *unstructured.Unstructured) {
	var event corev1.Event
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &event) == nil {
		r.add(event)
	}
}

// add keeps the newest version of each Event, in whatever order the watch and Sync bring them.
func (r *Recorder) add(event corev1.Event) {
	event.ManagedFields = nil
	r.mu.Lock()
	defer r.mu.Unlock()
	if i, known := r.index[event.UID]; !known {
		r.index[event.UID] = len(r.events)
		r.events = append(r.events, Event{Event: event, Seen: time.Now()})
	} else if newer(event.ResourceVersion, r.events[i].ResourceVersion) {
		r.events[i].Event = event
	}
}

func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err != nil || order > 0
}
