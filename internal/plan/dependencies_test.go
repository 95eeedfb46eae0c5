package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

func TestAGivenObjectThatTheSubjectReadsGoesMissingAtThreeTimes(t *testing.T) {
	g, clean := NewWithT(t), calling([]record.Call{api("list", "namespaces")}, record.Create, record.Delete)
	login := record.Ref{Resource: "secrets", Kind: "Secret", Namespace: "ns", Name: "login"}
	clean.Given = []record.Ref{login, {Resource: "secrets", Kind: "Secret", Namespace: "ns", Name: "unread"}, {Resource: "namespaces", Kind: "Namespace", Name: "ns"}}
	clean.Requests = append(clean.Requests, record.Request{At: 1, Call: api("get", "secrets"), Target: "ns/login"})
	p := only(dependencies, clean, &analysis.Baseline{})
	g.Expect(namesOf(p)).To(ConsistOf("create.secret-login.missing", "running.secret-login.missing", "delete.secret-login.missing"))
	const missing = "{effect: missing, object: Secret ns/login}, "
	for phase, want := range map[string]string{
		"create":  missing + "submit create, fired, told, lift all, done, quiet, clean-state, submit delete, done, quiet, clean-state",
		"running": "submit create, done, quiet, " + missing + "told, lift all, done, quiet, clean-state",
		"delete":  "submit create, done, quiet, " + missing + "submit delete, fired, told, lift all, done, quiet",
	} {
		g.Expect(stepsOf(t, p, phase+".secret-login.missing")).To(Equal(want))
	}

	clean.Versions = []record.Version{{At: 1, Ref: login, Gone: true}}
	g.Expect(namesOf(only(dependencies, clean, &analysis.Baseline{}))).To(ConsistOf("create.secret-login.missing"), "the subject deletes it")
	clean.Needed = []record.Ref{login}
	g.Expect(only(dependencies, clean, &analysis.Baseline{}).Trials).To(BeEmpty(), "the subject cannot start without it")
}
