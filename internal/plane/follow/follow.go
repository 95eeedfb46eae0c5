// Package follow delivers every change to some objects, from a watch that resumes where it was cut.
package follow

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// Watch is a running watch.
type Watch struct {
	stop context.CancelFunc
	done chan struct{}
	err  error
}

// Changed is called for each change to an object.
type Changed func(watch.EventType, *unstructured.Unstructured)

// Relist lists the objects again after a watch has expired, and returns the list's resource version.
type Relist func(context.Context) (string, error)

// Start calls changed, from one goroutine, for each change after the given resource version. It runs until Stop.
func Start(resource dynamic.ResourceInterface, fieldSelector, since string, changed Changed) (*Watch, error) {
	return StartWithRelist(resource, fieldSelector, since, changed, nil)
}

// StartWithRelist is Start for a kind whose CRD may be changed. Such a change expires the watch. It then
// calls relist and goes on from there, or fails if relist is nil.
func StartWithRelist(resource dynamic.ResourceInterface, fieldSelector, since string, changed Changed, relist Relist) (*Watch, error) {
	ctx, stop := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	open := func(since string) (*watchtools.RetryWatcher, error) {
		return watchtools.NewRetryWatcherWithContext(ctx, since, &cache.ListWatch{
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.FieldSelector = fieldSelector
				return resource.Watch(ctx, options)
			},
		})
	}
	watcher, err := open(since)
	if err != nil {
		stop()
		return nil, fmt.Errorf("starting a watch: %w", err)
	}
	w := &Watch{stop: stop, done: make(chan struct{})}
	go func() {
		defer close(w.done)
		var cause error
		for cause == nil {
			cause = deliver(watcher, changed)
			if relist != nil && apierrors.IsResourceExpired(cause) {
				since, cause = relist(ctx)
				if cause == nil {
					watcher, cause = open(since)
				}
			}
		}
		if ctx.Err() == nil {
			w.err = fmt.Errorf("a watch was lost, and changes may have been missed: %w", cause)
		}
	}()
	return w, nil
}

// deliver returns why the watch ended.
func deliver(watcher watch.Interface, changed Changed) error {
	cause := errors.New("it ended")
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			cause = apierrors.FromObject(event.Object)
		} else if object, ok := event.Object.(*unstructured.Unstructured); ok {
			changed(event.Type, object)
		}
	}
	return cause
}

// Err says why the watch ended, if it did so by itself.
func (w *Watch) Err() error {
	select {
	case <-w.done:
		return w.err
	default:
		return nil
	}
}

// Stop ends the watch and waits for it.
func (w *Watch) Stop() {
	w.stop()
	<-w.done
}
