package step

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Released follows a deletion. It deletes each given object on which the subject has left a finalizer, and is reached when those are
// gone. A subject may well keep such a finalizer until then.
var Released = &Milestone{Name: "released", action: "held", wait: func(ctx context.Context, e *env.Env) error {
	held := analysis.HeldGiven(e.Record, e.Record.End)
	if len(held) == 0 {
		return nil
	}
	e.Phase = record.Release
	if err := e.Begin(ctx, record.Released); err != nil {
		return err
	}
	for _, v := range held {
		e.Logf("%s, which has a finalizer of the subject's, is deleted", v.Ref)
		stored := e.Recorder.Stored(v.UID)
		if stored == nil {
			continue
		}
		if err := client.IgnoreNotFound(e.Client.Delete(ctx, stored.DeepCopy(), env.InBackground)); err != nil && !env.TurnedDown(err) {
			return fmt.Errorf("deleting %s: %w", v.Ref, err)
		}
	}
	if err := e.CatchUp(ctx); err != nil {
		return err
	}
	_, err := e.AwaitRecovery(ctx, func(r *record.Record) bool {
		return !slices.ContainsFunc(analysis.HeldGiven(r, r.End), record.Version.IsDeleting)
	})
	return err
}}
