package plan

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// withChild adds an object that the subject creates for an applied Widget.
func withChild(r *record.Record, resource, kind, name string, data map[string]any) *record.Record {
	r.Applied = []record.Ref{{Resource: "widgets.example.com", Kind: "Widget", Namespace: "ns", Name: "w", UID: "w"}}
	r.Requests = append(r.Requests, record.Request{At: 1, Call: api("create", resource), Target: "ns/" + name, Status: 201})
	r.Versions = append(r.Versions, record.Version{
		At: 1, Ref: record.Ref{Resource: resource, Kind: kind, Namespace: "ns", Name: name, UID: types.UID(kind + name)},
		Content: map[string]any{"kind": kind, "metadata": map[string]any{"namespace": "ns", "name": name}, "data": data},
	})
	return r
}

func TestEachLastingChildIsDeletedAndAtStrictChanged(t *testing.T) {
	g, clean := NewWithT(t), calling(nil, record.Create, record.Delete)
	withChild(clean, "configmaps", "ConfigMap", "page", map[string]any{"title": "hello"})
	withChild(clean, "serviceaccounts", "ServiceAccount", "runner", nil)
	withChild(clean, "jobs.batch", "Job", "setup", nil)
	p := only(children, clean, &analysis.Baseline{})
	g.Expect(namesOf(p)).To(ConsistOf("running.configmap-page.deleted", "running.configmap-page.changed (strict)", "running.serviceaccount-runner.deleted"))
	g.Expect(p.LeftOut(true)).To(ContainSubstring("1 trial of children that stand for one piece of work"))
	g.Expect(stepsOf(t, p, "running.configmap-page.changed")).To(Equal("submit create, done, quiet, " +
		"{effect: changed, object: ConfigMap ns/page, field: /data/title}, repaired, done, quiet, clean-state"))
}

func TestOneChildStandsForAKindWhoseNamesDiffer(t *testing.T) {
	clean := withChild(withChild(calling(nil, record.Create), "secrets", "Secret", "a", nil), "secrets", "Secret", "b", nil)
	p := only(children, clean, &analysis.Baseline{Norms: map[record.Phase]state.Norm{record.Create: {Nameless: map[string]bool{"Secret": true}}}})
	NewWithT(t).Expect(p.Trials).To(HaveLen(1))
	NewWithT(t).Expect(stepsOf(t, p, "running.secret.deleted")).To(ContainSubstring("{effect: deleted, object: Secret *}"))
}
