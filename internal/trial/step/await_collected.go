package step

import (
	"context"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// Collected follows the deletion of objects that the fault held keeps from going. Once the subject has done what it does for that, it has
// their children deleted, and is reached when the subject is at rest again. The trial stops if it makes one of them again.
var Collected = &Milestone{Name: "collected", action: "notice", needsFault: true, wait: func(ctx context.Context, e *env.Env) error {
	if err := e.Settle(ctx); err != nil {
		return err
	}
	if err := e.Begin(ctx, record.Collect); err != nil {
		return err
	}
	e.Logf("the garbage collector deletes the children")
	if err := e.Objects.DeleteInForeground(ctx); err != nil {
		return err
	}
	b := e.Baseline
	remade, err := e.AwaitRest(ctx, b.Linger, b.Linger, func(r *record.Record) bool { return len(b.MadeForGoingOwner(r, r.Steps[len(r.Steps)-1])) > 0 })
	return stopUnless(!remade, err)
}}
