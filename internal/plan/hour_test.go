package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestAnHourAtRestIsPlannedOnlyIfBothCleanRunsSkippedTime(t *testing.T) {
	g, skipping, inRealTime := NewWithT(t), calling(nil, record.Create), calling(nil, record.Create)
	skipping.SkipsTime = true
	g.Expect(stepsOf(t, planOf(skipping, skipping), "running.rest.hour")).To(Equal("submit create, done, quiet, {effect: hour}, hour-over"))
	for _, p := range []*Plan{planOf(skipping, inRealTime), planOf(inRealTime, skipping), planOf(inRealTime, inRealTime)} {
		g.Expect(p.Trials).NotTo(ContainElement(HaveField("Effect", "hour")))
	}
}
