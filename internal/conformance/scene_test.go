package conformance

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/stage"
)

func be(want int) match.Matcher {
	return match.That("so\nmany", func(n int) (bool, string) { return n == want, "Timed out: other" })
}

// The tests of the package stage show which outcome each of these errors leads to.
func TestHowARequirementEndsDecidesItsError(t *testing.T) {
	failure := BeAssignableToTypeOf(stage.Failure{})
	for name, c := range map[string]struct {
		run  func(*Scene)
		want OmegaMatcher
	}{
		"it returns":        {func(s *Scene) { s.Expect(1).To(be(1)) }, Succeed()},
		"an assertion":      {func(s *Scene) { s.Expect(1).To(be(2)) }, failure},
		"Fail":              {func(s *Scene) { s.Fail("a", "b") }, failure},
		"a crash":           {func(*Scene) { panic(ending{stage.Crash{Message: "it died"}}) }, Equal(stage.Crash{Message: "it died"})},
		"Skip":              {func(s *Scene) { s.Skip("no nodes") }, Equal(stage.Skip{Reason: "no nodes"})},
		"a step of our own": {func(s *Scene) { s.Must(errors.New("no"), "doing") }, MatchError("doing: no")},
		"a wrapped failure": {func(s *Scene) { s.Must(stage.Failure{}, "doing") }, And(HaveOccurred(), Not(failure))},
	} {
		NewWithT(t).Expect(catch(func() { c.run(&Scene{}) })).To(c.want, name)
	}
	NewWithT(t).Expect(func() { _ = catch(func() { panic("a bug of our own") }) }).To(PanicWith("a bug of our own"))
}

func TestAFailureCarriesItsSidesAndWhetherAWaitRanOut(t *testing.T) {
	g, s := NewWithT(t), &Scene{Session: &stage.Session{Ctx: t.Context()}}
	one := func() int { return 1 }
	for waited, runs := range map[bool][]func(){
		true: {func() { s.Eventually(one).WithTimeout(time.Millisecond).Should(be(2)) }},
		false: {
			func() { s.Consistently(one).Should(match.All[int](be(1), be(2))) },
			func() { s.Expect(1).To(be(2)) },
			func() { s.Fail("so\nmany", "Timed out: other") },
		},
	} {
		for _, run := range runs {
			err := catch(run)
			late, timedOut := errors.AsType[timeout](err)
			g.Expect(timedOut).To(Equal(waited))
			if timedOut {
				err = late.Failure
			}
			failed, ok := errors.AsType[stage.Failure](err)
			g.Expect(ok).To(BeTrue())
			g.Expect(failed.Sides.OneLine()).To(Equal(match.Sides{Want: `so\nmany`, Got: "Timed out: other"}))
		}
	}
}
