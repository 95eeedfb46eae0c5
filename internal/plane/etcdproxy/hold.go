package etcdproxy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// fillPage is the page size with which a cacher reads, where it pages at all. A list that passes the cache has the
// smaller limit of its client.
const fillPage = 10000

// renamed holds the built-in resources that etcd knows under another name.
var renamed = map[string]string{
	"nodes": "minions", "services": "services/specs", "endpoints": "services/endpoints",
	"replicationcontrollers": "controllers", "ingresses": "ingress",
}

// prefix is the range of keys in which a resource is stored.
func prefix(resource schema.GroupResource) string {
	name := resource.Resource
	if !scheme.Scheme.IsGroupRegistered(resource.Group) {
		name = resource.Group + "/" + name
	} else if other, ok := renamed[name]; ok {
		name = other
	}
	return "/registry/" + name + "/"
}

// Hold keeps one resource's watch cache from initializing.
type Hold struct {
	proxy       *Proxy
	prefix      string
	blockOnce   sync.Once
	blocked     chan struct{}
	releaseOnce sync.Once
	released    chan struct{}
}

// Hold makes the resource's watch cache initialize again, if it is running, and blocks the etcd read that would fill it.
func (p *Proxy) Hold(resource schema.GroupResource) (*Hold, error) {
	h := &Hold{proxy: p, prefix: prefix(resource), blocked: make(chan struct{}), released: make(chan struct{})}
	p.mu.Lock()
	if p.holds[h.prefix] != nil {
		p.mu.Unlock()
		return nil, fmt.Errorf("the cache of %s is held already", resource)
	}
	p.holds[h.prefix] = h
	streams := slices.Collect(maps.Keys(p.streams))
	p.mu.Unlock()
	for _, stream := range streams {
		stream.compact(h.prefix)
	}
	return h, nil
}

// Await returns once the cacher's read is being held, which proves that the cache is not ready.
func (h *Hold) Await(ctx context.Context) error {
	select {
	case <-h.blocked:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("no watch cache asked etcd for all of %s (has this resource one?): %w", h.prefix, context.Cause(ctx))
	}
}

// Release lets the cache fill. It is safe to call twice.
func (h *Hold) Release() {
	h.releaseOnce.Do(func() {
		h.proxy.mu.Lock()
		defer h.proxy.mu.Unlock()
		delete(h.proxy.holds, h.prefix)
		close(h.released)
	})
}

func (p *Proxy) holdOn(prefix string) *Hold {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.holds[prefix]
}

// awaitRelease blocks if the range request is the fill of a held cache.
func (p *Proxy) awaitRelease(ctx context.Context, f frame) error {
	var request etcdserverpb.RangeRequest
	isFill := proto.Unmarshal(f, &request) == nil && len(request.RangeEnd) > 0 && !request.CountOnly && !request.KeysOnly &&
		(request.Limit == 0 || request.Limit == fillPage)
	h := p.holdOn(string(request.Key))
	if h == nil || !isFill {
		return nil
	}
	h.blockOnce.Do(func() { close(h.blocked) })
	select {
	case <-h.released:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
