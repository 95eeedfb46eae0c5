package fault

import (
	"net/http"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// Failing answers a call as a broken server would.
var Failing = &Kind{
	Name: "failing", sentence: "%[1]s fails (%[2]d)", Status: http.StatusInternalServerError, Traits: record.Traits{Lasting: true},
	Cost: 3 * time.Second, Fits: hasStatus, apiKeys: apiCallKeys, outsideKeys: outsideRefusalKeys, inject: refuseUntilLifted,
}
