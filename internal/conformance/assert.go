package conformance

import (
	"time"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/timing"
)

// failing returns a Gomega that ends the requirement with the two sides of a matcher's miss.
func failing(matcher types.GomegaMatcher, waited bool) gomega.Gomega {
	return gomega.NewGomega(func(message string, _ ...int) {
		failure := stage.Failure{Message: message, Sides: match.Miss(matcher)}
		if waited {
			panic(ending{timeout{failure}})
		}
		panic(ending{failure})
	})
}

// Fail ends the requirement as failed.
func (*Scene) Fail(want, got string) { panic(ending{stage.Fail(want, got)}) }

// Expectation is an assertion on a value.
type Expectation struct {
	actual any
	extra  []any
}

// Expect asserts on the subject. Prefer matchers from match.That, whose failures become want and got in the report.
func (*Scene) Expect(actual any, extra ...any) Expectation { return Expectation{actual, extra} }

// To ends the requirement as failed unless the value matches.
func (e Expectation) To(matcher types.GomegaMatcher) {
	failing(matcher, false).Expect(e.actual, e.extra...).To(matcher)
}

// Wait is an assertion on a function that is called again and again.
type Wait struct {
	scene            *Scene
	actual           any
	throughout       bool
	timeout, polling time.Duration
}

// Eventually asserts that the subject does something within Timing.Reaction. actual is called often, so it should look at
// recorded evidence and not call the API.
func (s *Scene) Eventually(actual any) Wait {
	return Wait{s, actual, false, s.Timing.Reaction(), timing.Poll}
}

// Consistently asserts that something stays so for Timing.Quiet.
func (s *Scene) Consistently(actual any) Wait {
	return Wait{s, actual, true, s.Timing.Quiet(), 5 * timing.Poll}
}

// WithTimeout changes how long it lasts.
func (w Wait) WithTimeout(timeout time.Duration) Wait {
	w.timeout = timeout
	return w
}

// WithPolling changes how often it looks.
func (w Wait) WithPolling(interval time.Duration) Wait {
	w.polling = interval
	return w
}

// Should ends the requirement as failed unless the function's value matches.
func (w Wait) Should(matcher types.GomegaMatcher) {
	assert := failing(matcher, true).Eventually
	if w.throughout {
		assert = failing(matcher, false).Consistently
	}
	assert(w.actual).WithContext(w.scene.Ctx).WithTimeout(w.timeout).WithPolling(w.polling).Should(matcher)
}
