package step

import (
	"testing"

	"github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestProjectKeepsWhatIsWantedAndCountsTheDifferences(t *testing.T) {
	for _, c := range []struct {
		want, got, projected string
		differences          int
	}{
		{"{a: 1}", "{a: 1, b: 2}", "{a: 1}", 0},
		{"{a: 1, b: 1}", "{a: 2, b: 2, c: 2}", "{a: 2, b: 2}", 2},
		{"{a: 1}", "{a: '1'}", "{a: '1'}", 1},
		{"{a: false}", "{}", "{}", 1},
		{"{a: {b: 1, c: 1}}", "{}", "{}", 2},
		{"{a: {b: 1}}", "{a: text}", "{a: text}", 1},
		{"{a: {}}", "{a: {b: 1}}", "{a: {}}", 0},
		{"{a: {}}", "{}", "{}", 1},
		{"{a: null}", "{}", "{a: null}", 0},
		{"{a: null}", "{a: 0}", "{a: 0}", 1},
		{"[1, 2]", "[3, 2, 1]", "[1, 2]", 0},
		{"[{a: 1, b: 1}]", "[{a: 2, b: 2}, {a: 1, b: 2, c: 2}]", "[{a: 1, b: 2}]", 1},
		{"[{a: 1, b: 1}]", "[{a: 1}, {b: 1}]", "[{a: 1}]", 1},
		{"[1, 2]", "[]", "[]", 2},
		{"[1]", "1", "1", 1},
		{"[]", "null", "[]", 0},
		{"[]", "[1]", "[1]", 1},
	} {
		g := gomega.NewWithT(t)
		parse := func(text string) (value any) {
			g.Expect(yaml.Unmarshal([]byte(text), &value)).To(gomega.Succeed())
			return value
		}
		projected, differences := project(parse(c.want), parse(c.got))
		g.Expect([]any{projected, differences}).To(gomega.Equal([]any{parse(c.projected), c.differences}), "%s in %s", c.want, c.got)
	}
}

func TestProjectTakesAWholeNumberForItsFloat(t *testing.T) {
	_, differences := project(2.0, int64(2))
	gomega.NewWithT(t).Expect(differences).To(gomega.BeZero())
}
