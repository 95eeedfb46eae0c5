package step

import (
	"testing"

	"github.com/telltale/telltale/internal/analysis"
)

func TestOffersToAWebhookThatCallsThreeTimesForEachMakeNoHotLoop(t *testing.T) {
	if pause := pauseAfter(analysis.HotRepeats / 3); pause <= analysis.Pause {
		t.Errorf("the pause is %s, and a hot loop ends only after %s", pause, analysis.Pause)
	}
}
