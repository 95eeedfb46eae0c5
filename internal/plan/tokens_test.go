package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

func TestTheCloudsTokenExpiresInEachPhaseThatCallsTheCloud(t *testing.T) {
	g, clean := NewWithT(t), calling([]record.Call{{Service: record.Identity, Verb: "POST"}, {Service: "shop", Verb: "GET"}}, record.Create, record.Delete)
	clean.Requests = append(clean.Requests, record.Request{At: 2, Call: record.Call{Service: "network", Verb: "DELETE"}})
	p := only(tokens, clean, &analysis.Baseline{Terms: analysis.Terms{Services: []string{"shop"}}})
	g.Expect(namesOf(p)).To(ConsistOf("delete.cloud.token-expired"))
	g.Expect(stepsOf(t, p, "delete.cloud.token-expired")).To(Equal("submit create, done, quiet, " +
		"{service: identity, effect: token-expired}, submit delete, fired, done, quiet, clean-state"))
}

func TestAPodsTokenExpiresOnlyAtStrict(t *testing.T) {
	g, p := NewWithT(t), only(tokens, calling(nil, record.Create), &analysis.Baseline{Terms: analysis.Terms{Deployed: true}})
	g.Expect(namesOf(p)).To(ConsistOf("create.apiserver.token-expired (strict)"))
	g.Expect(stepsOf(t, p, "create.apiserver.token-expired")).To(Equal("ready, {effect: token-expired}, submit create, fired, done, quiet, clean-state"))
}
