package plan

import (
	"cmp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

// placesOf returns the trials of one fault, in order, for clean runs that make a call for the given targets. "-" has no name.
func placesOf(call record.Call, effect string, first, second string, applied ...string) string {
	run := func(targets string) *record.Record {
		r := calling(nil, record.Create)
		for _, name := range strings.Fields(targets) {
			r.Requests = append(r.Requests, record.Request{At: 1, Call: call, Target: "ns/" + name, Anonymous: name == "-"})
		}
		for _, name := range applied {
			r.Applied = append(r.Applied, record.Ref{Name: name})
		}
		return r
	}
	var places []string
	for _, t := range planOf(run(first), run(second)).Trials {
		if t.Effect == effect {
			places = append(places, cmp.Or(strings.TrimPrefix(placeOf(t), strings.TrimSuffix(t.Group, "."+effect)), "all"))
		}
	}
	return strings.Join(places, " ")
}

func TestEachDistinctObjectGetsItsTrials(t *testing.T) {
	g, create, remove := NewWithT(t), api("create", "configmaps"), api("delete", "configmaps")
	const many, named = "c10 c9 c8 c7 c6 c5 other", "ant-a bee-a cat-a dog-a eel-a fox-a"
	g.Expect(placesOf(create, "refused", "a a", "a")).To(Equal("all"))
	g.Expect(placesOf(create, "refused", "b a b", "b a")).To(Equal("all @a @b"))
	g.Expect(placesOf(remove, "killed", "b a", "b a")).To(Equal("all @a"), "the call's own trial hits the first")
	g.Expect(placesOf(create, "refused", many, many)).To(Equal("all @c5 @c6 @c10 @other"))
	g.Expect(placesOf(create, "refused", named, named, "ant", "bee", "cat", "dog", "eel", "fox")).To(Equal("all @ant-a @bee-a @fox-a"))
	g.Expect(placesOf(create, "refused", "- - -", "- - -")).To(Equal("all @2 @3"))
	g.Expect(placesOf(remove, "refused", "x-k x-l", "x-m x-n")).To(Equal("all @1 @2"))
	g.Expect(placesOf(api("create", "events"), "refused", "a b", "a b")).To(Equal("all"))
}

func TestTheTrialOfOneObjectNamesItAndIsInTheGroupOfItsCall(t *testing.T) {
	g, clean := NewWithT(t), calling(nil, record.Create)
	for _, target := range []string{"ns/a", "ns/b"} {
		clean.Requests = append(clean.Requests, record.Request{At: 1, Call: api("get", "secrets"), Target: target})
	}
	p := planOf(clean, clean)
	g.Expect(stepsOf(t, p, "create.get-secrets@b.failing")).To(HavePrefix("{verb: get, resource: secrets, target: ns/b, effect: failing}, submit create"))
	g.Expect(p.Trials).To(ContainElement(And(HaveField("Name", "create.get-secrets@b.failing"), HaveField("Group", "create.get-secrets.failing"))))
}
