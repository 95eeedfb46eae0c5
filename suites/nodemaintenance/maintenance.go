package nodemaintenance

import (
	"fmt"
	"strings"

	"github.com/onsi/gomega/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane/history"
)

const (
	succeeded = "Succeeded"
	failed    = "Failed"
)

// state is one version of a NodeMaintenance.
type state struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Phase         string   `json:"phase"`
		LastError     string   `json:"lastError"`
		DrainProgress int      `json:"drainProgress"`
		PendingPods   []string `json:"pendingPods"`
		TotalPods     int      `json:"totalpods"`
		EvictionPods  int      `json:"evictionPods"`
	} `json:"status"`
	Gone bool `json:"-"`
}

func (s *state) String() string {
	if s.Gone {
		return "the maintenance is gone"
	}
	text := fmt.Sprintf("phase %q, drainProgress %d", s.Status.Phase, s.Status.DrainProgress)
	if len(s.Status.PendingPods) > 0 {
		text += fmt.Sprint(", pendingPods ", s.Status.PendingPods)
	}
	if s.Status.LastError != "" {
		text += fmt.Sprintf(", lastError %q", s.Status.LastError)
	}
	if s.DeletionTimestamp != nil {
		text += fmt.Sprint(", deleted but held by ", s.Finalizers)
	}
	return text
}

func haveState(want string, ok func(*state) bool) types.GomegaMatcher {
	return match.That(want, func(s *state) (bool, string) { return ok(s), s.String() })
}

func havePhase(phase string) types.GomegaMatcher {
	return haveState("phase "+phase, func(s *state) bool { return s.Status.Phase == phase })
}

// neverHave matches the states of a maintenance if none of them is wrong.
func neverHave(want string, wrong func(*state) bool) types.GomegaMatcher {
	return match.That(want, func(states []*state) (bool, string) {
		for _, s := range states {
			if wrong(s) {
				return false, s.String()
			}
		}
		return true, "no such state"
	})
}

func neverSucceed(while string) types.GomegaMatcher {
	return neverHave("no phase Succeeded "+while, func(s *state) bool { return s.Status.Phase == succeeded })
}

// maintenance is a NodeMaintenance of ours, with the history of its versions.
type maintenance struct {
	scene   scene
	object  *unstructured.Unstructured
	node    string
	history *history.History
}

func (s scene) newMaintenance(node string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"nodeName": node, "reason": "a conformance check"}}}
	object.SetGroupVersionKind(kind)
	object.SetName(s.Name("nm"))
	object.SetAnnotations(s.Subject.File.ObjectAnnotations)
	return object
}

// isRefusal reports whether a webhook denied the request, as opposed to failing.
func isRefusal(err error) bool {
	return err != nil && apierrors.ReasonForError(err) != metav1.StatusReasonInternalError && strings.Contains(err.Error(), "denied the request")
}

// tryBegin creates a maintenance, unless a webhook refuses it.
func (s scene) tryBegin(node string, finalizers ...string) (m *maintenance, refusal error) {
	m = s.prepare(node, finalizers...)
	return m, m.create()
}

func (s scene) prepare(node string, finalizers ...string) *maintenance {
	object := s.newMaintenance(node)
	object.SetFinalizers(finalizers)
	return &maintenance{scene: s, object: object, node: node, history: s.History(object)}
}

func (m *maintenance) create() (refusal error) {
	err := m.scene.Client.Create(m.scene.Ctx, m.object)
	if isRefusal(err) {
		return err
	}
	m.scene.Must(err, "creating a maintenance")
	return nil
}

// begin creates a maintenance. A deployed webhook may need a moment to hear of a new node.
func (s scene) begin(n *node, finalizers ...string) *maintenance {
	m := s.prepare(n.Name(), finalizers...)
	s.Eventually(func() answer { return answer{m.create()} }).WithPolling(admissionPoll).Should(beAdmitted("a maintenance of a node that exists"))
	return m
}

// beginMissing creates a maintenance for a node that does not exist.
func (s scene) beginMissing() *maintenance {
	name := s.Name("node")
	s.Logf("there is no node %s", name)
	m, refusal := s.tryBegin(name)
	if refusal != nil {
		s.Skip("a webhook in this cluster refuses a maintenance for a node that does not exist, so the controller never sees one")
	}
	return m
}

// maintain begins a maintenance and sees it succeed.
func (s scene) maintain(n *node, finalizers ...string) *maintenance {
	m := s.begin(n, finalizers...)
	m.awaitPhase(succeeded)
	return m
}

func (m *maintenance) stateOf(version history.Version) *state {
	s := typed[state](m.scene, version)
	s.Gone = version.Deleted
	return s
}

func (m *maintenance) state() *state { return m.stateOf(m.history.Latest()) }

func (m *maintenance) states() (all []*state) {
	for _, version := range m.history.Versions() {
		all = append(all, m.stateOf(version))
	}
	return all
}

func (m *maintenance) events() (events.Events, error) { return m.scene.Events.For(m.object)() }

// awaitPhase returns the first state that it sees in that phase.
func (m *maintenance) awaitPhase(phase string) (reached *state) {
	limit := m.scene.Timing.Reaction()
	if phase == succeeded {
		limit = m.scene.Timing.Drain()
	}
	m.scene.Eventually(func() *state { reached = m.state(); return reached }).WithTimeout(limit).Should(havePhase(phase))
	return reached
}

// touch changes an annotation, which makes even a subject that watches nothing else look at the maintenance again.
func (m *maintenance) touch() {
	m.scene.Must(m.patch(fmt.Sprintf(`{"metadata":{"annotations":{"telltale.test/touch":%q}}}`, m.scene.Name("touch"))), "touching the maintenance")
}

func (m *maintenance) patch(merge string, options ...client.PatchOption) error {
	return m.scene.Client.Patch(m.scene.Ctx, m.object.DeepCopy(), client.RawPatch("application/merge-patch+json", []byte(merge)), options...)
}

func (m *maintenance) delete() {
	m.scene.Logf("the maintenance %s is deleted", m.object.GetName())
	m.scene.Must(m.scene.Client.Delete(m.scene.Ctx, m.object.DeepCopy()), "deleting the maintenance")
}

func (m *maintenance) awaitGone() {
	m.scene.Eventually(m.state).Should(haveState("the deleted maintenance goes away", func(s *state) bool { return s.Gone }))
}

// end deletes the maintenance and sees it go.
func (m *maintenance) end() {
	m.delete()
	m.awaitGone()
}
