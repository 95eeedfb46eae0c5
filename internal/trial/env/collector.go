package env

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/garbage"
)

// collector stands in for the garbage collector, for the objects in a journal.
type collector struct {
	journal *journal
	cluster garbage.Cluster
	// kinds has the mapping of each kind of owner, by a reference with no name.
	kinds map[metav1.OwnerReference]*meta.RESTMapping
	// read is how many of the journal's changes there were at the last look.
	read int
}

// newCollector assumes the owners that the workload's files name, whose ids can only be made up.
func newCollector(j *journal, o *Objects) *collector {
	c := &collector{journal: j, kinds: map[metav1.OwnerReference]*meta.RESTMapping{}}
	c.cluster.Assumed = map[types.UID]bool{}
	for _, object := range slices.Concat(o.Given, o.Applied) {
		for _, owner := range object.GetOwnerReferences() {
			c.cluster.Assumed[owner.UID] = true
		}
	}
	c.cluster.Scope = func(owner metav1.OwnerReference) (namespaced, served bool) {
		mapping := memoize(c.kinds, metav1.OwnerReference{APIVersion: owner.APIVersion, Kind: owner.Kind}, func(kind metav1.OwnerReference) *meta.RESTMapping {
			return garbage.Mapping(j.plane.Client.RESTMapper(), kind)
		})
		return mapping != nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace, mapping != nil
	}
	return c
}

// work does one round of deletions. An owner may seem to be missing only because its watch is late or has not begun, so an action
// must still be due once the journal has caught up.
func (c *collector) work(ctx context.Context) (err error) {
	if c.journal.length() == c.read {
		return nil
	}
	c.read, c.cluster.Objects = c.journal.length(), c.journal.present()
	due := c.cluster.NextActions()
	if len(due) == 0 {
		return nil
	}
	for _, mapping := range c.kinds {
		if mapping != nil {
			err = errors.Join(err, c.journal.follow(ctx, mapping.Resource.GroupResource().String()))
		}
	}
	err = errors.Join(err, c.journal.catchUp(ctx))
	if err != nil {
		return err
	}
	c.cluster.Objects = c.journal.present()
	for _, action := range c.cluster.NextActions() {
		if slices.Contains(due, action) {
			if failure := action.Do(ctx, c.journal.plane.Client); plane.WebhookFailed(failure) {
				c.read = -1 // it is tried again at the next look
			} else {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}
