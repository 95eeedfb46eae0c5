package timing

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestAtAndWallAreInverses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, c, begun := NewWithT(t), &SkippingClock{}, time.Now()
		for _, d := range []time.Duration{time.Hour, time.Minute} {
			time.Sleep(10 * time.Second)
			c.Skip(d)
		}
		for after, ahead := range map[time.Duration]time.Duration{
			0: 0, 10*time.Second - 1: 0, 10 * time.Second: time.Hour, 20*time.Second - 1: time.Hour, 20 * time.Second: 61 * time.Minute, time.Hour: 61 * time.Minute,
		} {
			wall := begun.Add(after)
			g.Expect(c.At(wall).Sub(wall)).To(Equal(ahead), "after %s", after)
			g.Expect(c.Wall(c.At(wall))).To(BeTemporally("==", wall), "after %s", after)
		}
		g.Expect(c.Ahead()).To(Equal(61 * time.Minute))
		g.Expect(time.Until(c.Now())).To(Equal(61 * time.Minute))
	})
}

func TestASkipWakesTheSleepersThatAreDueAndShortensTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, c, begun, woke := NewWithT(t), &SkippingClock{}, time.Now(), make(chan error, 2)
		g.Expect(c.NextWake()).To(Equal(Forever))
		for _, d := range []time.Duration{time.Minute, time.Hour} {
			go func() { woke <- c.Sleep(t.Context(), d) }()
		}
		synctest.Wait()
		g.Expect(c.NextWake()).To(Equal(time.Minute))

		c.Skip(time.Minute)
		synctest.Wait()
		g.Expect(woke).To(Receive(BeNil()))
		g.Expect(woke).NotTo(Receive())
		g.Expect(c.NextWake()).To(Equal(59 * time.Minute))

		c.Skip(58 * time.Minute)
		g.Expect(<-woke).To(Succeed())
		g.Expect(time.Since(begun)).To(Equal(time.Minute))
		g.Expect(c.NextWake()).To(Equal(Forever))
	})
}

func TestASkippingSleepEndsWithItsContext(t *testing.T) {
	g, c, cause := NewWithT(t), &SkippingClock{}, errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	g.Expect(c.Sleep(ctx, time.Hour)).To(MatchError(cause))
	g.Expect(c.NextWake()).To(Equal(Forever))
}
