package step

import (
	"context"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// PodsMissed leaves a child's pods down until it is known whether the subject minds. During the create, that is when the objects are
// done without them, or should long have been. Later it is when the status tells, or the pods have been replaced. A subject that did not
// wait for them in the create is given only a moment.
var PodsMissed = &Milestone{Name: "pods-missed", action: record.PodsDown, needsFault: true, wait: func(ctx context.Context, e *env.Env) error {
	b := e.Baseline
	if e.Phase == record.Create {
		_, err := e.Await(ctx, b.PatienceForPods(), func(r *record.Record) bool { return r.Reached(record.Create, r.End) })
		return err
	}
	if !b.WaitedForPods(e.Record) {
		return e.Pause(ctx, b.Linger)
	}
	lastWell := e.Record.End
	_, err := e.AwaitRecovery(ctx, func(r *record.Record) bool {
		if b.AllWell(r, r.End) && !slices.ContainsFunc(analysis.PodsOf(r, r.Fault.Object, r.End), analysis.PodIsReady) {
			lastWell = r.End
		}
		return r.End-lastWell >= b.Linger
	})
	return err
}}

// PodsSettled is reached when all pods are Ready and none has changed for a moment, or when they have had long enough for that.
var PodsSettled = &Milestone{Name: "pods-settled", action: "settle-pods", wait: func(ctx context.Context, e *env.Env) error {
	b, lastChange := e.Baseline, e.Record.End
	_, err := e.Await(ctx, b.PatienceForPods(), func(r *record.Record) bool {
		for _, v := range r.Versions[len(r.Until(lastChange)):] {
			if v.Resource == "pods" {
				lastChange = v.At
			}
		}
		unready := slices.ContainsFunc(analysis.LivePods(r, r.End), func(pod record.Version) bool { return !analysis.PodIsReady(pod) })
		return !unready && r.End-lastChange >= b.Quiet
	})
	return err
}}
