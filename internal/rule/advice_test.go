package rule

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEveryRuleHasAHarmAndAFix(t *testing.T) {
	g := NewWithT(t)
	g.Expect(slices.Collect(maps.Keys(advice))).To(ConsistOf(Names()), "each rule needs an entry in advice.go")
	for _, rule := range all() {
		g.Expect(rule.Advice().Harm).To(BeNumerically(">=", Destroys), rule.Name)
		g.Expect(rule.Advice().Fix).To(HaveSuffix("."), rule.Name)
	}
}
