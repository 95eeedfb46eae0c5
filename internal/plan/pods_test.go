package plan

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// withPod adds a pod whose condition Ready has a status. owner is the kind and the name of its controller, if it has one.
func withPod(r *record.Record, name, owner, ready string) {
	metadata := "namespace: ns, name: " + name
	if owner != "" {
		metadata += ", generateName: x, labels: {pod-template-hash: abc}, ownerReferences: [{apiVersion: apps/v1, controller: true, " + owner + "}]"
	} else {
		r.Requests = append(r.Requests, record.Request{At: 1, Call: api("create", "pods"), Target: "ns/" + name, Status: 201})
	}
	v := record.Version{At: 1, Ref: record.Ref{Resource: "pods", Kind: "Pod", Namespace: "ns", Name: name, UID: types.UID(name)}}
	if err := yaml.Unmarshal([]byte("{kind: Pod, metadata: {"+metadata+"}, status: {conditions: [{type: Ready, status: '"+ready+"'}]}}"), &v.Content); err != nil {
		panic(err)
	}
	r.Versions = append(r.Versions, v)
}

func TestTheChildWithTheMostPodsGetsEachFaultAtCore(t *testing.T) {
	g, clean := NewWithT(t), calling(nil, record.Create)
	withChild(clean, "statefulsets.apps", "StatefulSet", "db", nil)
	withChild(clean, "deployments.apps", "Deployment", "web", nil)
	withChild(clean, "deployments.apps", "Deployment", "never-ready", nil)
	withPod(clean, "db-0", "kind: StatefulSet, name: db", "True")
	withPod(clean, "db-1", "kind: StatefulSet, name: db", "True")
	withPod(clean, "web-abc-x", "kind: ReplicaSet, name: web-abc", "True")
	withPod(clean, "never-ready-abc-x", "kind: ReplicaSet, name: never-ready-abc", "False")
	withPod(clean, "bare", "", "True")
	p := only(func(p *Plan, c cleanRuns) { children(p, c); p.Trials = nil; pods(p, c) }, clean, &analysis.Baseline{})
	g.Expect(namesOf(p)).To(ConsistOf(
		"running.statefulset-db.unready", "running.statefulset-db.pod-deleted", "running.statefulset-db.crash-looping", "running.statefulset-db.pending",
		"running.deployment-web.unready", "running.deployment-web.pod-deleted (strict)", "running.deployment-web.crash-looping (strict)",
		"running.deployment-web.pending (strict)", "running.pod-bare.unready", "running.pod-bare.crash-looping (strict)", "running.pod-bare.pending (strict)"))
	g.Expect(stepsOf(t, p, "running.pod-bare.unready")).To(Equal("{effect: pending, object: Pod ns/bare}, submit create, pods-missed, lift all, done, quiet, " +
		"pods-settled, {effect: unready, object: Pod ns/bare}, pods-missed, lift all, pods-settled, done, quiet, clean-state"))
}
