package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file has what the steps apply, update, patch and delete have in common.

// WriteOptions are the options of a step that writes.
type WriteOptions struct {
	// Within is how long the subject's webhooks may take to answer.
	Within scenario.Time `yaml:"within,omitempty"`
	// Rejected expects each write to be rejected, with a message, a code and a reason that meet this condition.
	Rejected string `yaml:"rejected,omitempty"`
}

func (w WriteOptions) check(c *scenario.Checker) error {
	if w.Rejected != "" {
		if _, err := w.compileRejected(); err != nil {
			return c.At("rejected").Errorf("%v", err)
		}
		c.CanFail = true
	}
	return c.Allow("within", w.Within)
}

func (w WriteOptions) compileRejected() (*workload.Condition, error) {
	explain := func(message string) string { return message + "; rejected can read message, code and reason" }
	return workload.CompileWith("rejected", w.Rejected, explain,
		cel.Variable("message", cel.StringType), cel.Variable("code", cel.IntType), cel.Variable("reason", cel.StringType))
}

// checkObjects checks the objects under a step's key. If mustExist is set, each must be given, or applied by an earlier step.
func checkObjects(c *scenario.Checker, key string, objects []*unstructured.Unstructured, mustExist bool) error {
	for _, o := range objects {
		if err := cmp.Or(c.Names.Kind(o.GetKind(), c.At(key)), c.CheckReferences(key, string(printable.JSON(o)))); err != nil {
			return err
		}
		if mustExist && !c.Made[install.ID(o)] {
			return c.At(key).Errorf("the %s %s is not given, and no earlier step applies it", o.GetKind(), o.GetName())
		}
	}
	return nil
}

// fill returns a step's objects as they are to be written.
func fill(e *env.Env, templates []*unstructured.Unstructured) ([]env.Object, error) {
	objects, err := e.Objects.Fill(templates)
	for _, o := range objects {
		e.Script.Kept.Fill(o.Object)
		e.Secrets.Learn(o.Unstructured)
	}
	return objects, err
}

// begin notes in the record and on the timeline that a step which writes begins.
func begin(ctx context.Context, e *env.Env, s Step, what string) error {
	e.Logf("step %d: %s %s", e.Script.StepNumber, Key(s), what)
	return e.Begin(ctx, record.Submit)
}

// perform makes the writes in order. It tries each again while the subject's webhooks may yet let it through.
func (w WriteOptions) perform(ctx context.Context, e *env.Env, writes []env.Write) error {
	limit := e.Timing.Scale(w.Within.Or(e.Timing.Answer()))
	for _, write := range writes {
		var obstacle error
		_, err := e.Retry(ctx, limit, func() (bool, error) {
			obstacle = e.Objects.GiveRest(ctx)
			if obstacle != nil {
				return !e.IsObstacle(obstacle), nil
			}
			written, err := write(ctx)
			if err == nil {
				e.Script.LastWrite = env.RevisionOf(written.GetResourceVersion())
			}
			obstacle = err
			// A webhook that is down may come back, and one that refuses under a fault may relent.
			mayRelent := w.Rejected == "" && e.Disturbed() && env.TurnedDown(err)
			return !plane.WebhookFailed(err) && !mayRelent, nil
		})
		if err == nil {
			err = w.conclude(e, obstacle, limit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// conclude turns the last answer to a write into the step's error.
func (w WriteOptions) conclude(e *env.Env, answer error, limit time.Duration) error {
	unanswered := answer != nil && (plane.WebhookFailed(answer) || !e.Objects.Admitted)
	switch {
	case w.Rejected != "" && !unanswered:
		return w.checkRejection(answer)
	case e.Disturbed() && (unanswered || apierrors.IsForbidden(answer)):
		return Unmet{Want: fmt.Sprintf("within %s, the subject's webhooks let it through", limit), Got: answer.Error()}
	case env.TurnedDown(answer):
		return fmt.Errorf("%w; if that is what should happen, give the step the key rejected", answer)
	}
	return answer
}

func (w WriteOptions) checkRejection(answer error) error {
	want := "it is rejected, and " + oneLine(w.Rejected)
	if answer == nil {
		return Unmet{Want: want, Got: "it was accepted"}
	}
	var rejection apierrors.APIStatus
	if !errors.As(answer, &rejection) {
		return answer
	}
	condition, err := w.compileRejected()
	if err != nil {
		return err
	}
	status := rejection.Status()
	holds, _, err := condition.Eval(map[string]any{"message": status.Message, "code": int64(status.Code), "reason": string(status.Reason)})
	if holds || err != nil {
		return err
	}
	return Unmet{Want: want, Got: fmt.Sprintf("code = %d, reason = %q, message = %q", status.Code, status.Reason, status.Message)}
}

// put creates objects, or patches them with what differs from their last files. It returns the last one.
func (w WriteOptions) put(ctx context.Context, e *env.Env, templates []*unstructured.Unstructured) (last env.Object, err error) {
	objects, err := fill(e, templates)
	if err != nil {
		return last, err
	}
	if w.Rejected == "" {
		if err := e.Objects.ResolveNames(templates, objects); err != nil {
			return last, err
		}
	}
	var writes []env.Write
	for _, custom := range []bool{false, true} { // objects of Kubernetes' own kinds come first, since the others refer to them
		for _, o := range objects {
			if record.CustomGroup(o.GroupVersionKind().Group) != custom {
				continue
			}
			write, err := e.Put(ctx, o)
			if err != nil {
				return last, err
			}
			writes = append(writes, write)
		}
	}
	return objects[len(objects)-1], w.perform(ctx, e, writes)
}

// find returns the trial's objects that a pattern names, once there is one.
func find(ctx context.Context, e *env.Env, pattern scenario.Pattern) (found []env.Object, err error) {
	pattern = scenario.Pattern(e.Script.Kept.Expand(string(pattern)))
	exists, err := e.Await(ctx, e.Timing.Reaction(), func(*record.Record) bool {
		found = slices.DeleteFunc(e.OursAt(e.Present()), func(o env.Object) bool { return !pattern.Matches(o.Unstructured) })
		return len(found) > 0
	})
	if err == nil && !exists {
		err = fmt.Errorf("there is no %s", pattern)
	}
	return found, err
}

// checkPattern checks the pattern under a step's key, and has its kind recorded.
func checkPattern(c *scenario.Checker, key string, pattern scenario.Pattern) error {
	if err := pattern.Check(c.At(key)); err != nil {
		return err
	}
	return cmp.Or(c.Names.Follow(pattern.Kind(), c.At(key)), c.CheckReferences(key, string(pattern)))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
