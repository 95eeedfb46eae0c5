package fault

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Stale restarts the subject with a view of one resource from the time of its last deletion, as an apiserver that is behind would give.
var Stale = &Kind{
	Name: "stale", sentence: "the subject is restarted, and %[1]s shows the time of the deletion", NeedsSubject: true,
	Cost: 14 * time.Second, apiKeys: []string{"verb", "resource"}, inject: restartWithStaleView,
	check: func(spec *scenario.Fault, c *scenario.Checker, here scenario.Place) error {
		switch {
		case cmp.Or(spec.Verb, "list") != "list":
			return here.At("verb").Errorf("only a list can be stale")
		case spec.Resource != "" && !c.Deleted:
			return here.Errorf("a stale view is one from the time of a deletion, and no earlier step deletes anything")
		}
		return requireResource(spec, here)
	},
}

// restartWithStaleView returns once the subject has acted on the stale view and come to rest.
func restartWithStaleView(ctx context.Context, e *env.Env, f *env.Fault) error {
	b, past := e.Baseline, analysis.VersionAtDeletion(e.Record, f.Call.Resource)
	e.Subject.Kill()
	e.Logf("the view of %s is that of the resource version %s", f.Call.Resource, past)
	if err := errors.Join(e.InjectAPI(f, "list", apiproxy.Stale(past), nil), e.InjectAPI(f, "watch", apiproxy.Delay(time.Hour), nil)); err != nil {
		return err
	}
	served, err := e.Await(ctx, e.Timing.Answer(), func(r *record.Record) bool { return len(r.Hits()) > 0 })
	switch {
	case err == nil && !served && e.Judged:
		return env.ErrStop
	case err != nil || !served:
		return err
	}
	since := e.Record.End
	_, err = e.Await(ctx, b.Hold, func(r *record.Record) bool { return r.End-max(since+b.Quiet, b.LastWork(r)) >= b.Quiet })
	return err
}
