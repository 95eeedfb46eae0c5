package fault

import (
	"net/http"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// Outage answers a call as a server that is down would, for so long that a subject with a limit on its retries reaches that.
var Outage = &Kind{
	Name: "outage", sentence: "%[1]s is unavailable (%[2]d) for a long time", Status: http.StatusServiceUnavailable,
	Traits: record.Traits{Lasting: true, Prolonged: true},
	Cost:   20 * time.Second, apiKeys: apiCallKeys, outsideKeys: outsideRefusalKeys, inject: refuseUntilLifted,
	Fits: func(call record.Call, _ []string) bool {
		return !call.OnEvents() && !call.OverTCP() && call.Verb != "watch"
	},
}
