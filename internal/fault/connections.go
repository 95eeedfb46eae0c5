package fault

import (
	"cmp"
	"context"
	"time"

	"github.com/telltale/telltale/internal/plane/service"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file has the faults of a service that is called over TCP, of which only connections can go wrong.

// Unreachable has each connection reset as soon as it is made or used, as while the service is down.
var Unreachable = &Kind{
	Name: "unreachable", sentence: "%[1]s is unreachable", Traits: record.Traits{Lasting: true},
	Cost: 3 * time.Second, Fits: overTCP, outsideKeys: connectionKeys, onTCP: true, inject: breakConnections(service.Reset, 0),
}

// Cut lets one request reach the service, and resets its connection in place of the reply.
var Cut = &Kind{
	Name: "cut", sentence: "%[1]s gets a request and the connection breaks before the reply, once",
	Cost: time.Second, Fits: overTCP, outsideKeys: connectionKeys, onTCP: true, inject: breakConnections(service.Cut, 1),
}

// Hanging leaves one connection open with no reply, for good, as a server that is stuck does. New connections work.
var Hanging = &Kind{
	Name: "hanging", sentence: "%[1]s never replies on one connection",
	Traits: record.Traits{Disputed: "it waits with no deadline for a service that never replies"},
	Cost:   30 * time.Second, Fits: overTCP, outsideKeys: connectionKeys, onTCP: true, inject: breakConnections(service.Hang, 1),
}

var connectionKeys = []string{"service", "method", "target", "nth", "times", "own"}

func overTCP(call record.Call, _ []string) bool { return call.OverTCP() }

// breakConnections returns a function that injects a fault for a number of exchanges, unless the key times says another. Zero means all.
func breakConnections(how service.Break, times int) func(context.Context, *env.Env, *env.Fault) error {
	return func(_ context.Context, e *env.Env, f *env.Fault) error {
		return e.FailCalls(f, env.CallEffect{Break: how, Times: cmp.Or(f.Spec.Times, times)})
	}
}
