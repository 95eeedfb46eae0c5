package watchcache

import (
	"context"
	"net/http"
	"path"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/etcdproxy"
)

// podTemplates is the built-in resource that is held, because the apiserver's own clients do not watch it.
var podTemplates = corev1.SchemeGroupVersion.WithResource("podtemplates")

// cache is the watch cache of one resource, with a user who may watch it.
type cache struct {
	*user
	resource  schema.GroupVersionResource
	namespace string
	// hold returns once the cache is proved not to be ready. release lets it fill.
	hold, release func()
	// object returns a new object of the resource, in a form that can be written during the hold.
	object func(name string) client.Object
}

// anyCache returns a cache that is serving, and can be held on this plane.
func anyCache(s *conformance.Scene) *cache {
	if s.Plane.Has(plane.EtcdProxy) {
		return builtInCache(s)
	}
	return customCache(s, missingWebhook(s, "")).cache
}

// builtInCache returns the cache of pod templates, which the etcd proxy holds, once it is serving.
func builtInCache(s *conformance.Scene) *cache {
	c := podTemplateCache(s)
	var hold *etcdproxy.Hold
	c.hold = func() {
		var err error
		s.Logf("etcd ends the cacher's watch of podtemplates, and the read that would refill it is held")
		hold, err = s.Plane.Proxy.Hold(podTemplates.GroupResource())
		s.Must(err, "holding the cache")
		s.Defer(func(context.Context) error { hold.Release(); return nil })
		awaitHold(s, hold)
	}
	c.release = func() {
		s.Logf("the cacher's read is released")
		hold.Release()
	}
	c.served()
	return c
}

func awaitHold(s *conformance.Scene, hold *etcdproxy.Hold) {
	ctx, cancel := context.WithTimeout(s.Ctx, s.Timing.Setup())
	defer cancel()
	s.Must(hold.Await(ctx), "holding the cache")
}

func podTemplateCache(s *conformance.Scene) *cache {
	c := newCache(s, podTemplates)
	c.object = func(name string) client.Object {
		return &corev1.PodTemplate{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PodTemplate"},
			ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: name},
			Template:   corev1.PodTemplateSpec{Spec: idlePod()},
		}
	}
	return c
}

func newCache(s *conformance.Scene, resource schema.GroupVersionResource) *cache {
	return &cache{resource: resource, namespace: s.Namespace(), user: newUser(s,
		rbacv1.PolicyRule{Verbs: []string{"get", "list", "watch", "create"}, APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}},
		rbacv1.PolicyRule{Verbs: []string{"watch"}, APIGroups: []string{""}, Resources: []string{"configmaps"}},
		rbacv1.PolicyRule{Verbs: []string{"create"}, APIGroups: []string{""}, Resources: []string{"pods/eviction"}},
	)}
}

// idlePod is a pod that no scheduler places.
func idlePod() corev1.PodSpec {
	return corev1.PodSpec{SchedulerName: "telltale-none", Containers: []corev1.Container{{Name: "idle", Image: "never-pulled"}}}
}

func apiPath(resource schema.GroupVersionResource, between ...string) string {
	root := "/apis/" + resource.Group
	if resource.Group == "" {
		root = "/api"
	}
	return path.Join(root, resource.Version, path.Join(between...), resource.Resource)
}

// path is that of the resource in our namespace.
func (c *cache) path() string { return apiPath(c.resource, "namespaces", c.namespace) }

func (c *cache) watchPath() string { return c.path() + "?watch=true&resourceVersion=0" }

// served waits until a watch is served, as it must be when nothing holds the cache.
func (c *cache) served() answer { return c.eventually(c.watchPath(), haveCode(http.StatusOK)) }

// refused returns the refusal of a watch, which must come while the cache is held.
func (c *cache) refused() answer {
	a := c.get(c.watchPath())
	c.scene.Expect(a).To(beRefused(""))
	return a
}
