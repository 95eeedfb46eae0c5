package watchcache

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
)

var recovers = conformance.Requirement{
	Name: "recovers", Level: conformance.Core, Cost: 2500 * time.Millisecond,
	Sentence: "after the release a watch is served, and an informer started during the hold syncs with every write made meanwhile",
	Why:      "Refusing is only safe if clients that retry end up with the whole truth.",
	Run: func(s *conformance.Scene) {
		c := anyCache(s)
		doomed := c.object("doomed")
		s.Create(c.object("earlier"), doomed)
		c.hold()
		c.refused()

		informer, wasRefused := c.startInformer()
		s.Eventually(wasRefused).Should(happen("the informer's watch to be refused", "no 429"))
		s.Create(c.object("meanwhile"))
		s.Must(s.Client.Delete(s.Ctx, doomed), "deleting an object")
		c.release()
		c.served()

		// client-go backs off for longer the longer it was refused.
		s.Eventually(informer.GetStore().ListKeys).WithTimeout(3 * s.Timing.Reaction()).Should(match.That(
			"a synced informer with earlier and meanwhile, and without doomed", func(keys []string) (bool, string) {
				has := func(name string) bool { return slices.Contains(keys, c.namespace+"/"+name) }
				return informer.HasSynced() && has("earlier") && has("meanwhile") && !has("doomed"),
					fmt.Sprintf("synced: %t, with %v", informer.HasSynced(), keys)
			}))
	},
}

// startInformer runs an ordinary client-go informer until the requirement ends.
func (c *cache) startInformer() (informer toolscache.SharedIndexInformer, wasRefused func() bool) {
	detector := &refusalDetector{}
	config := rest.CopyConfig(c.Config)
	config.Wrap(func(inner http.RoundTripper) http.RoundTripper { detector.inner = inner; return detector })
	client, err := dynamic.NewForConfig(config)
	c.scene.Must(err, "making an informer")
	informer = dynamicinformer.NewFilteredDynamicInformer(client, c.resource, c.namespace, 0, nil, nil).Informer()

	ctx, stop := context.WithCancel(logr.NewContext(c.scene.Ctx, logr.Discard()))
	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(ctx) })
	c.scene.Defer(func(context.Context) error { stop(); running.Wait(); return nil })
	return informer, detector.refused.Load
}

type refusalDetector struct {
	inner   http.RoundTripper
	refused atomic.Bool
}

func (n *refusalDetector) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.inner.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		n.refused.Store(true)
	}
	return response, err
}
