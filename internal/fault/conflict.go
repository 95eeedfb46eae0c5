package fault

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Conflict has one write lose to somebody else's. On the apiserver that other write is really made. Other servers only answer 409.
var Conflict = &Kind{
	Name: "conflict", sentence: "%[1]s meets a conflict, once", Status: http.StatusConflict,
	Cost: time.Second, apiKeys: apiCallKeys, outsideKeys: outsideRefusalKeys,
	inject: func(_ context.Context, e *env.Env, f *env.Fault) error {
		return e.FailCalls(f, env.CallEffect{Status: f.Status, Body: f.Spec.Body, Compete: true, Times: cmp.Or(f.Spec.Times, 1)})
	},
	CanHit: func(request record.Request) bool { return request.Writes() && !request.Unversioned },
	// To a create, a 409 from the apiserver or a service would say that the object exists, which is not so.
	Fits: func(call record.Call, services []string) bool {
		meansExists := !call.Outside() || slices.Contains(services, call.Service)
		return call.Writes() && (!call.Creates() || !meansExists)
	},
}
