package match

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func TestGlob(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Glob("*.refused", "w/create.get-pods.refused")).To(BeTrue())
	g.Expect(Glob("create.get-[a-c]?", "create.get-b1")).To(BeTrue())
	g.Expect(Glob("Pod *", "Pod a: size = 1", ' ')).To(BeFalse())
	g.Expect(ValidGlob("tells.[")).To(BeFalse())
}

func TestAStarStandsForAnythingAndAllElseForItself(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "5000")
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[ab*é[{ ]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[abé[{ ]{0,5}`).Draw(t, "text")
		for star, separators := range map[string][]rune{".*": nil, "[^ ]*": {' '}} {
			want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, star) + "$").MatchString(text)
			NewWithT(t).Expect(Glob(StarsOnly(pattern), text, separators...)).To(Equal(want))
		}
	})
}
