package plan

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

func planOfSpecs(changes record.SpecChanges) *Plan {
	clean := calling([]record.Call{api("list", "secrets")}, record.Create, record.Delete)
	clean.Given = []record.Ref{{Resource: "secrets", Kind: "Secret", Namespace: "ns", Name: "read"}, {Resource: "configmaps", Kind: "ConfigMap", Namespace: "ns", Name: "unread"}}
	p := &Plan{dropped: map[string]int{}, specChanges: changes}
	specs(p, cleanRuns{clean, clean, &analysis.Baseline{}})
	return p
}

func TestEachSpecThatIsAcceptedHasATrial(t *testing.T) {
	g := NewWithT(t)
	p := planOfSpecs(record.SpecChanges{PastLimit: 7, All: []record.SpecChange{
		{Field: "update", How: "applied"},
		{Object: "Widget w", Patch: "p", Field: "zone", How: "changed", NoUpdate: true},
		{Object: "Widget w", Patch: "p", Field: "tls.secretName", How: "set", Rank: 1},
		{Object: "Widget w", Patch: "p", Field: "mode", How: "changed", Variant: "to-Fancy", Rank: 1},
		{Object: "Widget w", Patch: "p", Field: "size", How: "zero", NoCreate: true},
		{Object: "Secret read", Patch: "p", Field: "Secret read key", How: "changed", Given: true, Rank: 1},
		{Object: "ConfigMap unread", Patch: "p", Field: "ConfigMap unread key", How: "changed", Given: true},
	}})
	g.Expect(namesOf(p)).To(HaveExactElements("spec.update.applied", "spec.tls-secretname.set", "spec.mode.to-fancy", "spec.secret-read-key.changed", "spec.zone.changed"))
	g.Expect(stepsOf(t, p, "spec.mode.to-fancy")).To(Equal("submit given, {effect: other-spec, object: Widget w, patch: p}, " +
		"spec create-other, spec delete-other, spec create-sample, spec change, spec change-back"))
	g.Expect(stepsOf(t, p, "spec.zone.changed")).To(HaveSuffix("}, spec create-other"))
	g.Expect(stepsOf(t, p, "spec.update.applied")).To(HaveSuffix("spec change"))
	g.Expect(p.LeftOut(false)).To(And(ContainSubstring("1 trial of "+rejectedSpecs), ContainSubstring("7 trials of "+endlessSpecs)))
}

func TestTheLevelCoreTriesOnlyTheFirstSpecs(t *testing.T) {
	g, changes := NewWithT(t), record.SpecChanges{}
	for i := range coreSpecs + 1 {
		changes.All = append(changes.All, record.SpecChange{Object: "Widget w", Field: fmt.Sprint("f", i), How: "set", Rank: i})
	}
	p := planOfSpecs(changes)
	g.Expect(namesOf(p)[coreSpecs-1:]).To(HaveExactElements("spec.f39.set", "spec.f40.set (strict)"))
	g.Expect(p.SpecFields(false)).To(And(ContainSubstring("f39"), Not(ContainSubstring("f40"))))
	g.Expect(p.SpecFields(true)).To(ContainSubstring("f40"))
	g.Expect(planOfSpecs(record.SpecChanges{}).SpecFields(true)).To(BeEmpty())
}

func TestFurtherChangesThatCannotUndoEachOtherAreChained(t *testing.T) {
	g, changes := NewWithT(t), record.SpecChanges{}
	change := func(field, pointer string) record.SpecChange {
		return record.SpecChange{Object: "Widget w", Field: field, How: "set", Patch: `[{"op":"remove","path":"/spec/` + pointer + `"}]`}
	}
	for i := range coreSpecs {
		changes.All = append(changes.All, change(fmt.Sprint("f", i), fmt.Sprint("f", i)))
	}
	changes.All = append(changes.All, change("a", "a"), change("a.b", "a/b"), change("ab", "ab"), change("list", "list/0"), change("list.x", "list/1/x"))
	p := planOfSpecs(changes)
	g.Expect(p.Trials[len(changes.All):]).To(HaveExactElements(
		HaveField("Links", HaveExactElements("spec.a.set", "spec.ab.set", "spec.list.set")), HaveField("Links", HaveExactElements("spec.a-b.set", "spec.list-x.set"))))
	g.Expect(p.Trials[coreSpecs]).To(And(HaveField("Spared", laterSpecs), HaveField("Group", "spec.chain-1.changed")))
	g.Expect(p.SpecFields(false)).To(HaveSuffix("; and only in chains: a, a.b, ab, list, list.x"))
}
