package fault

import (
	"cmp"
	"context"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file has what the faults on single calls have in common.

// The keys that choose calls.
var (
	apiCallKeys     = []string{"verb", "resource", "namespace", "name", "target", "nth", "times", "own"}
	outsideCallKeys = []string{"service", "method", "path", "target", "nth", "times", "own"}
	// outsideRefusalKeys are for a fault that answers a call outside the cluster itself.
	outsideRefusalKeys = append([]string{"body"}, outsideCallKeys...)
)

// hasStatus reports whether a call is answered with an HTTP status.
func hasStatus(call record.Call, _ []string) bool { return !call.OverTCP() }

// writeWithEffect reports whether a call changes something on which later work rests. An Event is not that.
func writeWithEffect(call record.Call, _ []string) bool { return call.Writes() && !call.OnEvents() }

// refuseUntilLifted answers each of the calls with the fault's status.
func refuseUntilLifted(_ context.Context, e *env.Env, f *env.Fault) error {
	if err := e.FailCalls(f, env.CallEffect{Status: f.Status, Body: f.Spec.Body, Times: f.Spec.Times}); err != nil {
		return err
	}
	if f.Call.Verb != "watch" || f.Spec.Times > 0 {
		return nil
	}
	// An informer that may not watch falls back on lists. A missing permission takes both away.
	return e.InjectAPI(f, "list", apiproxy.Refuse(f.Status), nil)
}

// failOnce returns a function that injects an effect for one call, or for as many as the fault's key times says.
func failOnce(kill bool) func(context.Context, *env.Env, *env.Fault) error {
	return func(_ context.Context, e *env.Env, f *env.Fault) error {
		return e.FailCalls(f, env.CallEffect{Status: f.Status, Body: f.Spec.Body, Kill: kill, Times: cmp.Or(f.Spec.Times, 1)})
	}
}
