package sweep

import (
	"testing"

	"github.com/telltale/telltale/internal/report"
)

func TestWorkThatFollowsAPauseBelongsToItsPhase(t *testing.T) {
	needsLinux(t)
	const late = "create.create-secrets.lost-reply"
	expect(t, toyOptions(t, "dawdles", "", late, killedAtCreate), report.ExitOK, map[string]report.Outcome{"clean": report.Passed, late: report.Passed, killedAtCreate: report.Passed})
}

func TestAFinalizerThatIsNeverReleasedIsFoundWithNoFault(t *testing.T) {
	o := toyOptions(t, "clings", withLogin+"within: {recover: 8s}", "clean")
	expect(t, o, report.ExitFailed, map[string]report.Outcome{"clean": report.Passed, "recovers.finalizer.secret": report.Failed})
}

func TestALiveListIsTriedApartFromTheInformers(t *testing.T) {
	o := optionsFor(t, "steward, lists", withLogin, "create.list-configmaps*.refused")
	expect(t, o, report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, "create.list-configmaps.refused": report.Passed, "tells.create.list-configmaps@live": report.Failed,
	})
}
