package timing

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestAWaitLooksOnceMoreWhenItsTimeIsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, looks := NewWithT(t), 0
		g.Expect(Wait(t.Context(), Poll, time.Second, func() bool {
			time.Sleep(time.Minute) // a stall
			looks++
			return looks == 2
		})).To(BeTrue())
		g.Expect(Wait(t.Context(), Poll, time.Second, func() bool { return false })).To(BeFalse())
	})
}

// fakeClock moves only when something sleeps on it.
type fakeClock struct{ now time.Time }

func (c *fakeClock) Now() time.Time         { return c.now }
func (c *fakeClock) At(time.Time) time.Time { return c.now }

func (c *fakeClock) Sleep(ctx context.Context, d time.Duration) error {
	c.now = c.now.Add(d)
	return context.Cause(ctx)
}

func TestWaitOnCountsTheTimeOfItsClock(t *testing.T) {
	broken, stopped := errors.New("broken"), errors.New("stopped")
	ended, cancel := context.WithCancelCause(t.Context())
	cancel(stopped)
	for name, c := range map[string]struct {
		ctx       context.Context
		doneAfter time.Duration
		doneErr   error
		met       bool
		err       error
		waited    time.Duration
	}{
		"done in time":        {ctx: t.Context(), doneAfter: 10 * time.Minute, met: true, waited: 10 * time.Minute},
		"done at the limit":   {ctx: t.Context(), doneAfter: time.Hour, met: true, waited: time.Hour},
		"never done":          {ctx: t.Context(), doneAfter: Forever, waited: time.Hour},
		"done, with an error": {ctx: t.Context(), doneErr: broken, err: broken},
		"the context ends":    {ctx: ended, doneAfter: Forever, err: stopped, waited: time.Minute},
	} {
		clock := &fakeClock{}
		waited := func() time.Duration { return clock.now.Sub(time.Time{}) }
		met, err := WaitOn(c.ctx, clock, time.Minute, time.Hour, func() (bool, error) { return waited() >= c.doneAfter, c.doneErr })
		NewWithT(t).Expect([]any{met, err, waited()}).To(Equal([]any{c.met, c.err, c.waited}), name)
	}
}

func TestUntilGivesTheCauseAndTheLastWordBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errors.New("too late"))
		defer cancel()
		NewWithT(t).Expect(Until(ctx, func() error { return errors.Join(ctx.Err(), errors.New("not yet")) })).To(MatchError("too late (last: not yet)"))
	})
}
