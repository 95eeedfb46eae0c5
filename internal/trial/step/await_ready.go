package step

import (
	"context"
	"slices"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Ready is reached when the subject's webhooks answer and it has opened its watches. A fault that needs a running subject follows it.
var Ready = &Milestone{Name: "ready", action: "admit", wait: awaitReady}

// awaitReady never stops the trial, since a later step that writes sees to a subject which is still not ready.
func awaitReady(ctx context.Context, e *env.Env) error {
	resume := e.SkipAtMost(startUpSkip)
	_, err := e.Await(ctx, timeToStart(e), func(*record.Record) bool { return e.Objects.AwaitAdmission(ctx) == nil })
	resume()
	if err != nil {
		return err
	}
	quiet := e.Baseline.Quiet
	_, err = e.Await(ctx, 2*quiet, func(r *record.Record) bool {
		open := slices.ContainsFunc(r.Requests, func(request record.Request) bool { return request.Verb == "watch" && request.Succeeded() })
		return open && !slices.ContainsFunc(r.Requests, func(request record.Request) bool { return request.IsListOrWatch() && r.End-request.At < quiet/3 })
	})
	return err
}
