package watchcache

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane"
)

// These requirements are about what else the server does during a hold. They need the etcd proxy: a failing conversion
// also fails the gets and lists, and a change of the CRD ends its watches for a reason of its own.
var needsProxy = []plane.Capability{plane.EtcdProxy}

// happen matches true. want and otherwise describe the two outcomes in a failure.
func happen(want, otherwise string) types.GomegaMatcher {
	return match.That(want, func(happened bool) (bool, string) { return happened, otherwise })
}

// inBackground reads from a watch until read returns, and reports whether it has returned true.
func (u *user) inBackground(path string, read func(io.Reader) bool) (happened func() bool, stop func()) {
	a, body, closeWatch := u.open(http.MethodGet, path, nil)
	if a.code != http.StatusOK {
		closeWatch()
		u.scene.Expect(a).To(haveCode(http.StatusOK))
	}
	var result atomic.Bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		result.Store(read(body))
	}()
	return result.Load, func() { closeWatch(); <-done }
}

var restOfAPIUnaffected = conformance.Requirement{
	Name: "rest-of-api-unaffected", Level: conformance.Core, Needs: needsProxy, Cost: holdCost,
	Sentence: "gets, writes, and watches of other resources go on while the cache is held",
	Why:      "One slow cache must not become an outage of the resource, or of the server.",
	Run: func(s *conformance.Scene) {
		c := builtInCache(s)
		s.Create(c.object("earlier"))
		c.hold()
		c.refused()

		s.Expect(c.get(c.path() + "/earlier")).To(haveCode(http.StatusOK))
		s.Expect(c.get(c.path() + "/earlier?resourceVersion=0")).To(haveCode(http.StatusOK))
		s.Expect(c.post(c.path(), c.object("meanwhile"))).To(haveCode(http.StatusCreated))

		delivered, stop := c.inBackground("/api/v1/namespaces/"+c.namespace+"/configmaps?watch=true&fieldSelector=metadata.name%3Dnews",
			func(body io.Reader) bool {
				var event metav1.WatchEvent
				return json.NewDecoder(body).Decode(&event) == nil && event.Type == "ADDED"
			})
		defer stop()
		s.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "news"}})
		s.Eventually(delivered).Should(happen("a watch of configmaps to deliver a new one", "no ADDED event"))
		c.refused()
	},
}

var listsShed = conformance.Requirement{
	Name: "lists-shed", Level: conformance.Strict, Needs: needsProxy, Cost: holdCost,
	Sentence: "during a hold, lists are refused too, unless they have a limit and no selector",
	Why:      "Whole lists that pass a cold cache all land on etcd at once, which is how control planes fall over.",
	Run: func(s *conformance.Scene) {
		c := builtInCache(s)
		c.hold()
		for _, query := range []string{"", "?resourceVersion=0", "?labelSelector=app", "?labelSelector=app&limit=10"} {
			s.Expect(c.get(c.path() + query)).To(haveCode(http.StatusTooManyRequests))
		}
		s.Expect(c.get(c.path() + "?limit=10")).To(haveCode(http.StatusOK))
	},
}

var openWatchesClosed = conformance.Requirement{
	Name: "open-watches-closed", Level: conformance.Strict, Needs: needsProxy, Cost: holdCost,
	Sentence: "re-initialization ends the watches that were open",
	Why:      "A watch that stays open on a cache that has started over misses changes, and its client never knows.",
	Run: func(s *conformance.Scene) {
		c := builtInCache(s)
		ended, stop := c.inBackground(c.watchPath(), func(body io.Reader) bool {
			_, _ = io.Copy(io.Discard, body)
			return true
		})
		defer stop()
		s.Create(c.object("earlier"))
		if ended() {
			s.Fail("a watch that stays open until the hold", "it ended before")
		}
		c.hold()
		s.Eventually(ended).Should(happen("the open watch to end", fmt.Sprint("still open after ", s.Timing.Reaction())))
	},
}
