package step_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestRepairedWaitsForTheChild(t *testing.T) {
	ran := judged("steward", created+`
		- fault: {effect: deleted, object: ConfigMap default/w}
		  phase: running
		- await: repaired`+now(`objects.exists(o, o.kind == "ConfigMap")`)).Record(t)
	NewWithT(t).Expect(ran).To(And(HaveField("Stopped", false), HaveField("Unfired", BeNil())))
}
