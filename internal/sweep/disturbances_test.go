package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/toy"
	"github.com/telltale/telltale/internal/report"
)

const withLogin = "given: [login.yaml]\n"

func TestASoundControllerGetsOverEachDisturbance(t *testing.T) {
	want, focus := map[string]report.Outcome{"clean": report.Passed}, []string{"*.missing", "running.*.deleted", "create.watches.*", "delete.watches.expired", "remake.*"}
	for _, name := range []string{
		"create.secret-login.missing", "running.secret-login.missing", "delete.secret-login.missing", "running.configmap-w.deleted",
		"create.watches.broken", "create.watches.expired", "create.watches.initializing", "delete.watches.expired",
		"remake.watch-configmaps.delayed", "remake.watch-widgets-toy.delayed", "remake.list-widgets-toy.stale",
	} {
		want[name] = report.Passed
	}
	expect(t, optionsFor(t, "steward", withLogin, focus...), report.ExitOK, want)
}

func TestEachDisturbanceFindsItsFlaw(t *testing.T) {
	o := optionsFor(t, "steward, vague, lazy, by-name", withLogin+"within: {tell: 3s, recover: 8s}", "create.*.missing", "running.*.deleted", "*.stale")
	expect(t, o, report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, "tells.create.secret-login": report.Failed, "drift.running.configmap-w": report.Failed, "no-harm.remake.list-widgets-toy": report.Failed,
	})
}

func withShop(t *testing.T, args string) string {
	self, err := os.Executable()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return withLogin + fmt.Sprintf(`services: {shop: {command: [%q, shop, %q], url: "http://127.0.0.1:${PORT_1}"}}`, self, args)
}

func TestAServicesCallsAreTriedAndWhatItHoldsIsCompared(t *testing.T) {
	o := optionsFor(t, "steward, blind", withShop(t, "127.0.0.1:${PORT_1}"), "create.shop-post-orders.lost-reply", "delete.shop-delete-*.failing", "create.shop-post-login.throttled")
	r := expect(t, o, report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, "delete.shop-delete-orders-id.failing": report.Passed, "create.shop-post-login.throttled": report.Passed,
		"recovers.created.shop-orders": report.Failed,
	})
	NewWithT(t).Expect(sourceLine(t, last(r))).To(ContainSubstring(".Do("))
	NewWithT(t).Expect(recordsOf(t, o)).To(HaveEach(HaveField("SkipsTime", runtime.GOOS == "linux")), "the service is in Go")
}

func TestATokenThatAServiceHandsOutIsASecret(t *testing.T) {
	g, o := NewWithT(t), optionsFor(t, "steward, blabs", withShop(t, "127.0.0.1:${PORT_1}"), "clean")
	r := expect(t, o, report.ExitFailed, map[string]report.Outcome{"clean": report.Passed, "no-leak.status": report.Failed})
	g.Expect(last(r).Got).To(ContainSubstring("[REDACTED:shop/token]"))
	for name := range files(t, o.Out) {
		g.Expect(os.ReadFile(filepath.Join(o.Out, name))).NotTo(ContainSubstring(toy.ShopToken), name)
	}
}

func TestAServiceThatDoesNotStartIsAnErrorWithItsOutput(t *testing.T) {
	r := expect(t, optionsFor(t, "steward", withShop(t, "127.0.0.1:nowhere")), report.ExitError, map[string]report.Outcome{"clean": report.Error})
	NewWithT(t).Expect(last(r).Message).To(And(ContainSubstring("starting the service shop"), ContainSubstring("nowhere")))
}
