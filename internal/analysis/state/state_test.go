package state

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func parse(text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &object.Object); err != nil {
		panic(err)
	}
	return object
}

func of(role Role, objects ...string) State {
	s := State{}
	for _, object := range objects {
		s.Add(parse(object), role, 1)
	}
	return s
}

func words(differences []Difference) string { return fmt.Sprint(differences) }

func TestWhatNeverRepeatsIsNotCompared(t *testing.T) {
	g := NewWithT(t)
	a := of(Plain, `kind: Pod, metadata: {generateName: web-, name: web-a, uid: a, resourceVersion: "1"}, status: {phase: Pending},
		spec: {at: "2026-01-01T00:00:00Z", id: 0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a, url: "127.0.0.1:1", taints: [{key: x}, {key: z}]}`)
	b := of(Plain, `kind: Pod, metadata: {generateName: web-, name: web-b, uid: b, resourceVersion: "2"}, status: {phase: Running},
		spec: {at: "2027-01-01T00:00:00.5Z", id: 1b1b1b1b-0a0a-0a0a-0a0a-0a0a0a0a0a0a, url: "127.0.0.1:2", taints: [{key: z}, {key: x}]}`)
	g.Expect(a).To(Equal(b))
}

func TestOnlyWhatIsStableIsExpected(t *testing.T) {
	g := NewWithT(t)
	run := func(name, nonce, size string) string {
		return fmt.Sprintf("kind: Map, metadata: {name: %s}, data: {nonce: %s, size: %s, tries: %[3]s}", name, nonce, size)
	}
	norm := Learn(of(Plain, run("m-a", "p", "1")), of(Plain, run("m-b", "q", "1")), of(Plain, run("m-c", "r", "1")), []string{"data.tries", "data.s"})
	data, err := json.Marshal(norm)
	norm = Norm{}
	g.Expect(json.Unmarshal(data, &norm), err).To(Succeed())

	g.Expect(norm.Compare(of(Plain, run("m-c", "r", "1")))).To(BeEmpty())
	g.Expect(words(norm.Compare(of(Plain, run("m-c", "r", "2"))))).To(Equal("[Map * lacks data.size = 1 Map * has data.size = 2]"))
	g.Expect(words(norm.Compare(of(Plain, run("m-c", "r", "1"), run("m-d", "s", "1"))))).To(Equal("[there are 2 of Map *, not 1]"))
	g.Expect(words(norm.Compare(State{}))).To(Equal("[Map * is missing]"))
}

func TestAnAppliedObjectsStatusMayUseOtherWords(t *testing.T) {
	g := NewWithT(t)
	with := func(status string) State { return of(Applied, "kind: W, metadata: {name: w}, status: {"+status+"}") }
	clean := with(`lastOp: Create, pods: 1, ready: "True"`)
	norm := Learn(clean, clean, clean, nil)
	g.Expect(norm.Compare(with(`lastOp: Reconcile, pods: 1, ready: "True", retries: 3`))).To(BeEmpty())
	differing := with(`pods: 2, ready: "False"`)
	g.Expect(words(norm.Compare(differing))).To(Equal("[W w lacks status.lastOp = <text> W w lacks status.pods = 1 W w lacks status.ready = True]"))
	g.Expect(norm.Unmade(differing, Norm{})).To(BeEmpty(), "its own status is no effect")
}

func TestAnEffectIsUnmadeOnlyIfThingsAreAsBefore(t *testing.T) {
	g := NewWithT(t)
	const lease, other = "kind: Lease, metadata: {name: l}", "kind: Lease, metadata: {name: other}"
	created, deleted := Learn(of(Plain, lease), of(Plain, lease), of(Plain, lease), nil), Learn(State{}, State{}, State{}, nil)
	g.Expect(words(created.Unmade(State{}, Norm{}))).To(Equal("[Lease l is missing]"))
	g.Expect(created.Unmade(of(Plain, lease, lease, other), Norm{})).To(BeEmpty())
	g.Expect(words(deleted.Unmade(of(Plain, lease, other), created))).To(Equal("[Lease l is still there]"))

	evicted := State{}
	evicted.Add(parse("kind: Pod, metadata: {name: p}"), Plain, -1)
	g.Expect(words(Learn(evicted, evicted, evicted, nil).Unmade(State{}, Norm{}))).To(Equal("[Pod p is still there]"))
}

func TestWhatChangesWithTimeAloneIsNoDifference(t *testing.T) {
	g := NewWithT(t)
	const backup = "kind: Map, metadata: {name: backup}, data: {a: b}"
	with := func(checks int) string {
		return fmt.Sprintf("kind: Map, metadata: {name: m}, data: {checks: %d}", checks)
	}
	norm := Learn(of(Plain, with(1)), of(Plain, with(1)), of(Plain, with(3), backup), nil)
	g.Expect(norm.Compare(of(Plain, with(1)))).To(BeEmpty())
	g.Expect(norm.Compare(of(Plain, with(2), backup))).To(BeEmpty())
	g.Expect(words(norm.Compare(State{}))).To(Equal("[Map m is missing]"))
}

func TestAConditionThatIsFalseMayBeAbsent(t *testing.T) {
	g := NewWithT(t)
	with := func(conditions string) State {
		return of(Applied, "kind: W, metadata: {name: w}, status: {conditions: ["+conditions+"]}")
	}
	available, idle := `{type: Available, status: "True"}`, `{type: Progressing, status: "False", reason: Idle}`
	clean := with(available + ", " + idle)
	norm := Learn(clean, clean, clean, nil)
	g.Expect(norm.Compare(with(available))).To(BeEmpty())
	g.Expect(norm.Compare(with(idle))).NotTo(BeEmpty())
	g.Expect(norm.Compare(with(available + `, {type: Progressing, status: "True"}`))).NotTo(BeEmpty())
}
