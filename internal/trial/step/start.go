package step

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file starts the subject. The runner does that before the first step that needs it.

// startUpSkip is how much may be skipped in each wait for a subject to become ready. That covers a pause of ten seconds between its own polls.
const startUpSkip = 12 * time.Second

// timeToStart is how long each of those waits lasts. What is skipped leaves the whole time for what the apiserver does in real time.
func timeToStart(e *env.Env) time.Duration {
	if e.Judged && e.Baseline.SkipsTime {
		return e.Timing.Answer() + startUpSkip
	}
	return e.Timing.Answer()
}

// NeedsSubject reports whether the subject must have been started before a step. Only a fault can come earlier.
func NeedsSubject(s Step) bool {
	inject, is := s.(*Inject)
	return !is || inject.Kind().NeedsSubject
}

// StartSubject starts a controller that is ours to start, and waits until it is ready for objects.
func StartSubject(ctx context.Context, e *env.Env) error {
	if !e.Servers.SeesCalls() { // it is an apiserver, or deployed already
		e.Restarter.Started = true
		return nil
	}
	if err := e.Begin(ctx, record.Start); err != nil {
		return err
	}
	defer e.SkipAtMost(startUpSkip)()
	if err := e.Restarter.Start(); err != nil {
		return err
	}
	return awaitInformers(ctx, e)
}

// awaitInformers waits until the subject lists or watches the kinds that are to be applied, unless a fault has got in its way.
func awaitInformers(ctx context.Context, e *env.Env) error {
	var unwatched []string
	for _, applied := range e.Objects.Applied {
		unwatched = append(unwatched, applied.Resource)
	}
	ready, err := e.Expect(ctx, timeToStart(e), func(r *record.Record) bool {
		unwatched = slices.DeleteFunc(unwatched, func(resource string) bool {
			return slices.ContainsFunc(r.Requests, func(request record.Request) bool {
				return request.Resource == resource && request.IsListOrWatch() && request.Status > 0 && request.Status <= http.StatusOK
			})
		})
		exited := slices.ContainsFunc(r.Processes, func(p record.Process) bool { return p.Exit != nil })
		// A scenario may apply objects that are only ever read, and asks for itself whether a permission is missing.
		enough := !e.Judged && (len(unwatched) < len(e.Objects.Applied) || e.DeniedAt() > 0)
		return enough || len(unwatched) == 0 || hasHitACall(r) || e.Disturbed() && exited
	})
	mayBeWaiting := slices.ContainsFunc(e.ActiveFaults(), func(f *env.Fault) bool { return f.Withholds })
	if ready || err != nil || mayBeWaiting {
		return err
	}
	return e.Stuck("the subject never became ready: it did not list or watch %s within %s", unwatched[0], timeToStart(e))
}

func hasHitACall(r *record.Record) bool {
	return slices.ContainsFunc(r.Requests, func(request record.Request) bool { return request.Injected })
}

// PrepareScenario follows StartSubject in a requirement that has no rules. It creates the given objects that had to wait for the
// subject's webhooks, and takes what the subject has done so far for its own work. usual is what it says with no fault too.
func PrepareScenario(ctx context.Context, e *env.Env, usual []string) error {
	if e.Servers.SeesCalls() && len(e.LatestFaults()) == 0 {
		if err := awaitReady(ctx, e); err != nil {
			return err
		}
	}
	_, err := e.Retry(ctx, e.Timing.Answer(), func() (bool, error) {
		err := e.Objects.GiveRest(ctx)
		if err != nil && e.IsObstacle(err) {
			return hasHitACall(e.Record), nil
		}
		return true, err
	})
	if err != nil {
		return err
	}
	if err := e.Mark(ctx); err != nil {
		return err
	}
	e.Baseline, e.Restarter.Starting = analysis.EmptyBaseline(e.Baseline.Terms, e.Record, usual), false
	return nil
}
