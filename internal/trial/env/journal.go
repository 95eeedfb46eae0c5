package env

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/follow"
)

// journal has every change to some resources since before the subject started, in the store's own order. Which resources
// matter is known only as the subject writes them, so it reads the past from the store's history.
type journal struct {
	plane  *plane.Plane
	origin string // a resource version
	// followed has nil for a resource that stores nothing, such as a review.
	followed  map[string]dynamic.ResourceInterface
	watches   []*follow.Watch
	originals map[types.UID]Object

	mu      sync.Mutex
	changes []change
	newest  map[types.UID]change
}

// change is one version of an object.
type change struct {
	Object
	revision uint64
	gone     bool
	// seen is when it, or any later change, was first seen. So a watch that is late cannot put an effect after its claim.
	seen time.Time
}

func newJournal(p *plane.Plane, origin string) *journal {
	return &journal{
		plane: p, origin: origin,
		followed: map[string]dynamic.ResourceInterface{}, originals: map[types.UID]Object{}, newest: map[types.UID]change{},
	}
}

// follow adds a resource, unless it is followed already.
func (j *journal) follow(ctx context.Context, resource string) error {
	if _, known := j.followed[resource]; known {
		return nil
	}
	j.followed[resource] = nil
	full, err := j.plane.Client.RESTMapper().ResourceFor(schema.ParseGroupResource(resource).WithVersion(""))
	var kind schema.GroupVersionKind
	if err == nil {
		kind, err = j.plane.Client.RESTMapper().KindFor(full)
	}
	var past *unstructured.UnstructuredList
	if err == nil {
		full.Version = j.plane.Stored(kind).Version
		past, err = j.plane.Dynamic.Resource(full).List(ctx, metav1.ListOptions{ResourceVersion: j.origin, ResourceVersionMatch: metav1.ResourceVersionMatchExact})
	}
	if meta.IsNoMatchError(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("listing %s: %w", resource, err)
	}
	j.followed[resource] = j.plane.Dynamic.Resource(full)
	j.mu.Lock()
	for i := range past.Items {
		o := Object{&past.Items[i], resource}
		j.originals[o.GetUID()], j.newest[o.GetUID()] = o, change{Object: o, revision: RevisionOf(o.GetResourceVersion())}
	}
	j.mu.Unlock()
	objects := j.followed[resource]
	relist := func(ctx context.Context) (string, error) { return j.list(ctx, resource, objects) }
	present, err := relist(ctx)
	if err != nil {
		return err
	}
	w, err := follow.StartWithRelist(objects, "", present, func(kind watch.EventType, o *unstructured.Unstructured) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.add(change{Object: Object{o, resource}, revision: RevisionOf(o.GetResourceVersion()), gone: kind == watch.Deleted})
	}, relist)
	if err == nil {
		j.watches = append(j.watches, w)
	}
	return err
}

// RevisionOf reads a resource version, which on our own etcd is its revision.
func RevisionOf(version string) uint64 {
	n, _ := strconv.ParseUint(version, 10, 64)
	return n
}

// list adds what a resource's watch has not brought yet, and returns the resource version up to which all is there.
func (j *journal) list(ctx context.Context, resource string, objects dynamic.ResourceInterface) (string, error) {
	list, err := objects.List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) { // the subject has removed a CRD of its own
		return j.origin, nil
	} else if err != nil {
		return "", fmt.Errorf("listing %s: %w", resource, err)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	listed, revision := map[types.UID]bool{}, RevisionOf(list.GetResourceVersion())
	for i := range list.Items {
		o := Object{&list.Items[i], resource}
		listed[o.GetUID()] = true
		if RevisionOf(o.GetResourceVersion()) > j.newest[o.GetUID()].revision {
			own := list.Items[i] // a pointer into the list would keep all of it
			j.add(change{Object: Object{&own, resource}, revision: RevisionOf(o.GetResourceVersion())})
		}
	}
	for uid, c := range j.newest {
		if c.Resource == resource && !listed[uid] && !c.gone && c.revision <= revision {
			j.add(change{Object: Object{c.DeepCopy(), resource}, revision: revision, gone: true})
		}
	}
	return list.GetResourceVersion(), nil
}

// add puts a change in its place, unless it is there already. j.mu is held.
func (j *journal) add(c change) {
	i := sort.Search(len(j.changes), func(i int) bool { return j.changes[i].revision > c.revision })
	if i > 0 && j.changes[i-1].revision == c.revision && j.changes[i-1].GetUID() == c.GetUID() {
		return
	}
	if last, known := j.newest[c.GetUID()]; known {
		share(c.Unstructured.Object, last.Unstructured.Object)
	}
	c.seen = time.Now()
	if i < len(j.changes) {
		c.seen = j.changes[i].seen
	}
	j.changes = slices.Insert(j.changes, i, c)
	if c.revision >= j.newest[c.GetUID()].revision {
		j.newest[c.GetUID()] = c
	}
}

// catchUp returns once the journal has the present state of every resource, and says if it has a gap.
func (j *journal) catchUp(ctx context.Context) (err error) {
	for resource, client := range j.followed {
		if client != nil && err == nil {
			_, err = j.list(ctx, resource, client)
		}
	}
	for _, w := range j.watches {
		err = errors.Join(err, w.Err())
	}
	return err
}

func (j *journal) read() []change {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.changes)
}

// close has what is new and ours removed, so that the next trial finds the plane as this one did.
func (j *journal) close(ctx context.Context, tracker *plane.Tracker, ours func(Object) bool) error {
	err := j.catchUp(ctx)
	for _, w := range j.watches {
		w.Stop()
	}
	for _, namespaces := range []bool{true, false} { // the first to be adopted is the last to go
		for uid, c := range j.newest {
			if _, old := j.originals[uid]; !old && !c.gone && (c.Resource == "namespaces") == namespaces && ours(c.Object) {
				tracker.Adopt(c.GroupVersionKind(), c)
			}
		}
	}
	return err
}

func (j *journal) length() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.changes)
}

// present returns the objects that exist.
func (j *journal) present() map[types.UID]*unstructured.Unstructured {
	j.mu.Lock()
	defer j.mu.Unlock()
	objects := map[types.UID]*unstructured.Unstructured{}
	for uid, c := range j.newest {
		if !c.gone {
			objects[uid] = c.Unstructured
		}
	}
	return objects
}
