package fault

import (
	"net/http"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// Throttled answers a call as an overloaded server would. It costs more than Failing, since client-go waits as it is asked to.
var Throttled = &Kind{
	Name: "throttled", sentence: "%[1]s is throttled (%[2]d)", Status: http.StatusTooManyRequests, Traits: record.Traits{Lasting: true},
	Cost: 6 * time.Second, Fits: hasStatus, apiKeys: apiCallKeys, outsideKeys: outsideRefusalKeys, inject: refuseUntilLifted,
}
