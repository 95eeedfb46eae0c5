package step

import (
	"context"
	"fmt"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// longestPoll is a little past an hour, the longest interval at which operators commonly poll a service.
const longestPoll = 70 * time.Minute

// changeService is the step submit for an update that changes a service. No watch tells the subject of that, so it waits until the
// subject has asked the service again, and has acted on the answer.
func changeService(ctx context.Context, e *env.Env, change workload.ServiceChange) error {
	b := e.Baseline
	e.Logf("the update: %s", change)
	before := e.Record.End
	if err := e.Servers.ChangeService(ctx, change); err != nil {
		return fmt.Errorf("making the update: %w", err)
	}
	if !e.Record.Reached(record.Create, before) { // it is still at work, and cannot be told from a subject that has noticed
		return nil
	}
	if err := e.Begin(ctx, record.Notice); err != nil {
		return err
	}
	limit := longestPoll
	if !e.Record.Clean() {
		limit = b.Paces[e.Phase].Notices + b.Linger
	}
	noticed, err := e.AwaitLong(ctx, limit, analysis.MostPatientRetry, seldom(e, func(r *record.Record) bool {
		return b.ActedOnService(r, change.Service, before) || len(e.ActiveFaults()) > 0 && r.Fault.Lasting && b.AdmitsFailure(r, e.Phase)
	}))
	if noticed || err != nil || !e.Record.Clean() {
		return err
	}
	return e.Stuck("with no fault at work, the subject changed nothing within %s of %s; if it polls less often, shorten that interval in the sample",
		analysis.Brief((e.Record.End - before).Round(time.Second)), change)
}
