package fault

import (
	"net/http"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// Refused answers a call as a missing permission would. A scenario's fault with a status is this one, with that status.
var Refused = &Kind{
	Name: "refused", sentence: "%[1]s is refused (%[2]d)", Status: http.StatusForbidden, Traits: record.Traits{Lasting: true},
	Cost: 14 * time.Second, Fits: hasStatus, apiKeys: apiCallKeys, outsideKeys: outsideRefusalKeys, inject: refuseUntilLifted,
}
