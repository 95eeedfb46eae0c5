package fault_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestDeletedDeletesTheChild(t *testing.T) {
	ran := onChild(t, "effect: deleted, object: ConfigMap default/w", "noMatch: {apiVersion: v1, kind: ConfigMap}")
	NewWithT(t).Expect(ran).To(And(HaveField("Stopped", false), HaveField("Record.Faults", ConsistOf(HaveField("Victim.Name", "w")))))
}
