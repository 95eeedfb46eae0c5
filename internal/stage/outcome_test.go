package stage

import (
	"context"
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/report"
)

func aCase(run func(*Session) error) *Case {
	return &Case{Suite: "s", Name: "r", Run: run, Subject: &subjectfile.File{}}
}

func TestHowACaseEndsDecidesItsOutcome(t *testing.T) {
	returns := func(err error) func(*Session) error { return func(*Session) error { return err } }
	for name, c := range map[string]struct {
		run             func(*Session) error
		plain, expected report.Outcome
	}{
		"no error":          {returns(nil), report.Passed, report.UnexpectedPass},
		"a failure":         {returns(Fail("a", "b")), report.Failed, report.ExpectedFailure},
		"a crash":           {returns(Crash{"it died"}), report.Failed, report.Failed},
		"a skip":            {returns(Skip{"no nodes"}), report.Skipped, report.Skipped},
		"a step of our own": {returns(errors.New("no")), report.Error, report.Error},
		"a wrapped failure": {returns(fmt.Errorf("doing: %w", Failure{})), report.Error, report.Error},
		"a bug of our own":  {func(s *Session) error { return errors.New(s.Plane.Version) }, report.Error, report.Error},
	} {
		t.Run(name, func(t *testing.T) {
			g, one := NewWithT(t), aCase(c.run)
			outcome := func() report.Outcome {
				var result report.Result
				conclude(one, one.run(&Session{}), &result)
				return result.Outcome
			}
			g.Expect(outcome()).To(Equal(c.plain))
			one.Subject.ExpectedFailures = map[string]string{"s/r": "known"}
			g.Expect(outcome()).To(Equal(c.expected))
		})
	}
}

func TestAResultHasEachSideOfAFailureOnOneLine(t *testing.T) {
	var result report.Result
	conclude(aCase(nil), Fail("so\nmany", "Timed out: other"), &result)
	NewWithT(t).Expect([]string{result.Want, result.Got}).To(Equal([]string{`so\nmany`, "Timed out: other"}))
}

func TestAnErrorAfterwardsSpoilsAPassAndKeepsWhatWasSaid(t *testing.T) {
	g, result := NewWithT(t), report.Result{Outcome: report.Failed, Message: "wrong"}
	addError(&result, errors.New("first"))
	addError(&result, errors.New("second"))
	g.Expect(result).To(Equal(report.Result{
		Outcome: report.Error, Cause: "first", Message: "first\nuntil then the outcome was: failed\nwrong\nand then, second",
	}))
}

func TestWhatOneCauseStopsHasThatCause(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("it broke\nin detail"))
	g.Expect(NewStage(Config{}).Check(ctx, aCase(nil))).To(And(
		HaveField("Outcome", report.Error), HaveField("Cause", "it broke"), HaveField("Message", "not run: it broke\nin detail")))
}
