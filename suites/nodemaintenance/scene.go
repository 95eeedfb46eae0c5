package nodemaintenance

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane/history"
)

// scene is a Scene with this suite's vocabulary.
type scene struct{ *conformance.Scene }

// inScene gives a requirement that vocabulary.
func inScene(requirement func(scene)) func(*conformance.Scene) {
	return func(s *conformance.Scene) { requirement(scene{s}) }
}

// step makes one of our own steps, within the time allowed for that.
func (s scene) step(doing string, do func(context.Context) error) {
	ctx, cancel := context.WithTimeout(s.Ctx, s.Timing.Setup())
	defer cancel()
	s.Must(do(ctx), doing)
}

// leaveAlone is a quiet window in which nothing is asserted, for a subject to finish what its own writes set off.
func (s scene) leaveAlone(window time.Duration) { s.Allow(window, func() bool { return false }) }

// settle has the subject carry out another maintenance, on a node of its own. Call it before asserting that something did not
// happen: it proves that the subject is alive, and has finished its earlier work.
func (s scene) settle() *maintenance {
	marker := s.begin(s.bareNode())
	marker.awaitPhase(succeeded)
	return marker
}

// settleEvents is settle for the absence of Events, which travel through a queue of their own.
func (s scene) settleEvents() {
	s.Eventually(s.settle().events).Should(events.HaveNormal(reasonSucceed))
	s.Must(s.Events.Sync(s.Ctx), "catching up with Events")
}

// logged is the audit log so far. Unlike Audit it makes no request, so it may be polled.
func (s scene) logged() audit.Entries {
	entries, err := s.Log.Entries()
	s.Must(err, "reading the audit log")
	return entries
}

// requests keeps those of the subject's requests that keep accepts.
func (s scene) requests(entries audit.Entries, keep func(audit.Entry) bool) audit.Entries {
	own := entries.Where(audit.Request{User: s.Subject.User}).Requests()
	return slices.DeleteFunc(own, func(e audit.Entry) bool { return !keep(e) })
}

func isWrite(e audit.Entry) bool { return !slices.Contains([]string{"get", "list", "watch"}, e.Verb) }

// concerns reports whether a request is about one of the named objects, or about its lease, its pods or its Events.
func concerns(e audit.Entry, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains(e.RequestURI, name) || strings.Contains(audit.RequestOf(e).Name, name)
	})
}

func listRequests(entries audit.Entries) string {
	return match.List(entries, "no such request", func(e audit.Entry) string {
		request := audit.RequestOf(e)
		request.User = ""
		return request.String()
	})
}

func decode[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
}

// typed returns a version of an object as its Go type.
func typed[T any](s scene, version history.Version) *T {
	object, err := decode[T](version.Object)
	if err != nil {
		s.Fail(version.Object.GetKind()+" "+version.Object.GetName()+" has the fields of its API", err.Error())
	}
	return object
}
