package step

import (
	"context"
	"time"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial/env"
)

// HourOver leaves the subject alone for an hour of its own time, and at most for a minute of real time.
var HourOver = &Milestone{Name: "hour-over", action: record.Rest, wait: func(ctx context.Context, e *env.Env) error {
	if !e.SkipsTime() {
		return stage.Skip{Reason: "an hour at rest needs a subject in Go, on a machine where its time can be skipped"}
	}
	_, err := e.AwaitLong(ctx, time.Hour, e.Timing.Scale(time.Minute), func(*record.Record) bool { return false })
	return err
}}
