package env

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
)

// This file explains a run that gets nowhere with no fault at work.

// maxClues is how many Events, and how many refused calls, explain such a run.
const maxClues = 6

// DeniedAt is when the subject was first denied a permission whose lack the workload does not accept, or zero.
func (e *Env) DeniedAt() record.Time {
	for _, request := range e.Record.Requests {
		if request.Denied {
			if _, reason := e.Workload.Accepted.Find(e.Workload.Name, rule.DenialID(request)); reason == "" {
				return request.At
			}
		}
	}
	return 0
}

// Stuck returns the error that ends a run which got nowhere with no fault at work. It shows what a person would look at first.
// If the subject lacks a permission, that is the finding of a judged trial, which then only stops.
func (e *Env) Stuck(format string, args ...any) error {
	return e.stuck(fmt.Sprintf(format, args...) + e.Restarter.describeTails())
}

// stuck is Stuck for a reason that has the subject's output in it already.
func (e *Env) stuck(why string) error {
	if e.Judged && e.DeniedAt() > 0 {
		e.Recorder.blockedByRBAC = true
		return ErrStop
	}
	return errors.New(why + e.clues())
}

func (e *Env) clues() (text string) {
	section := func(title string, lines []string) {
		var distinct []string
		for _, line := range slices.Backward(lines) {
			line = printable.Cut(e.Secrets.String(line), 400)
			if len(distinct) < maxClues && !slices.Contains(distinct, line) {
				distinct = slices.Insert(distinct, 0, line)
			}
		}
		if len(distinct) > 0 {
			text += "\n" + title + ":\n    " + strings.Join(distinct, "\n    ")
		}
	}
	var lastEvents, refused []string
	all, _ := e.Events.All()
	for _, event := range all {
		if event.Type == corev1.EventTypeWarning || slices.ContainsFunc(e.Record.Applied, func(applied record.Ref) bool { return applied.UID == event.InvolvedObject.UID }) {
			lastEvents = append(lastEvents, event.String())
		}
	}
	for _, request := range e.Record.Requests {
		if request.Status >= 400 {
			refused = append(refused, strings.TrimSpace(fmt.Sprintf("%s %s -> %d %s", request.Call, request.Target, request.Status, request.Reply)))
		}
	}
	section("the last Events", lastEvents)
	section("the last calls that were refused", refused)
	return text
}
