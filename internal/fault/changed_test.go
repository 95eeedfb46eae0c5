package fault_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestChangedChangesOneFieldOfTheChild(t *testing.T) {
	ran := onChild(t, "effect: changed, object: Deployment default/web, field: /spec/template/spec/containers/0/image",
		`expect: objects.exists(o, o.kind == "Deployment" && o.spec.template.spec.containers[0].image != "i")`)
	NewWithT(t).Expect(ran).To(And(HaveField("Stopped", false), HaveField("Unfired", BeNil())))
}

func TestAChangeThatIsRefusedNeverFires(t *testing.T) {
	ran := onChild(t, "effect: changed, object: Deployment default/web, field: /spec/selector/matchLabels/app", "await: repaired")
	NewWithT(t).Expect(ran).To(And(HaveField("Stopped", true), HaveField("Unfired", HaveOccurred())))
}
