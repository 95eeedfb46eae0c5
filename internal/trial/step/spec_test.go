package step_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/toy"
	"github.com/telltale/telltale/internal/dev/trialtest"
	"github.com/telltale/telltale/internal/record"
)

func otherSpec(patch string) trialtest.Scenario {
	return trialtest.Scenario{Subject: "copier", Rules: "applies", Files: map[string]string{"crd.yaml": string(toy.SpecCRD)}, Steps: `
		- submit: given
		- fault: {effect: other-spec, object: Widget w, patch: '[{"op": "add", ` + patch + `}]'}
		  phase: spec
		- spec: create-other
		- spec: delete-other
		- spec: create-sample
		- spec: change
		- spec: change-back`}
}

func TestSpecTakesTheObjectsThroughEachStage(t *testing.T) {
	ran := otherSpec(`"path": "/spec/labels", "value": {"a": "b"}`).Record(t)
	var labels []map[string]string
	for _, v := range ran.Record.Versions {
		if v.Kind == "ConfigMap" && !v.Gone {
			labels = append(labels, v.Object().GetLabels())
		}
	}
	NewWithT(t).Expect(labels).To(HaveExactElements(HaveKey("a"), BeEmpty(), HaveKey("a"), BeEmpty()))
}

func TestAChangeThatIsTurnedAwayEndsTheTrial(t *testing.T) {
	g, ran := NewWithT(t), otherSpec(`"path": "/spec/zone", "value": "west"`).Record(t)
	change, _ := ran.Record.Step(record.Spec, record.ChangeToOther)
	g.Expect(change.Obstacle).To(ContainSubstring("spec.zone"))
	g.Expect(ran.Stopped).To(BeTrue())
}
