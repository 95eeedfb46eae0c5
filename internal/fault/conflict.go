package fault

import (
	"net/http"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// Conflict answers one write as if somebody else had changed the object first.
var Conflict = &Kind{
	Name: "conflict", sentence: "%[1]s meets a conflict (%[2]d), once", Status: http.StatusConflict,
	Cost: time.Second, apiKeys: apiCallKeys, outsideKeys: outsideRefusalKeys, inject: failOnce(false),
	// To a create, a 409 from the apiserver or a service would say that the object exists, which is not so.
	Fits: func(call record.Call, services []string) bool {
		meansExists := !call.Outside() || slices.Contains(services, call.Service)
		return call.Writes() && (!call.Creates() || !meansExists)
	},
}
