// Package history records every version of an object, so that a state which lasted a moment is not missed.
package history

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/telltale/telltale/internal/plane/follow"
)

// Version is an object as it was at one time. Do not change Object.
type Version struct {
	Time    time.Time // when it was seen
	Object  *unstructured.Unstructured
	Deleted bool // whether this is its last state, seen as it vanished
}

// History is the versions of one object.
type History struct {
	*follow.Watch
	mu       sync.Mutex
	versions []Version
}

// Record starts with the named object's present state, if it exists, and goes on until Stop. If allowGaps is set, it goes on even after
// it has missed versions. Such a history is fit for a report, and not for assertions.
func Record(ctx context.Context, resource dynamic.ResourceInterface, name string, allowGaps bool) (*History, error) {
	h, selector := &History{}, fields.OneTermEqualSelector("metadata.name", name).String()
	read := func(ctx context.Context) (string, error) {
		list, err := resource.List(ctx, metav1.ListOptions{FieldSelector: selector})
		if err != nil {
			return "", fmt.Errorf("recording the history of %s: %w", name, err)
		}
		for i := range list.Items {
			h.add(watch.Added, &list.Items[i])
		}
		return list.GetResourceVersion(), nil
	}
	since, err := read(ctx)
	if !allowGaps {
		read = nil
	}
	if err == nil {
		h.Watch, err = follow.StartWithRelist(resource, selector, since, h.add, read)
	}
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (h *History) add(change watch.EventType, object *unstructured.Unstructured) {
	object.SetManagedFields(nil)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.versions = append(h.versions, Version{Time: time.Now(), Object: object, Deleted: change == watch.Deleted})
}

// Versions returns every version so far, oldest first.
func (h *History) Versions() []Version {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.versions)
}

// Latest returns the newest version. Its Object is empty, but not nil, if none has been seen.
func (h *History) Latest() Version {
	versions := h.Versions()
	if len(versions) == 0 {
		return Version{Object: &unstructured.Unstructured{}}
	}
	return versions[len(versions)-1]
}
