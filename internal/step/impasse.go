package step

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// shown is how many Events, and refused calls, explain an impasse.
const shown = 6

// deniedAt is when the subject was first denied a permission whose lack the workload does not accept, or zero.
func (p *player) deniedAt() record.Time {
	for _, request := range p.now.Requests {
		if request.Denied {
			if _, reason := p.Workload.Accepted.Find(p.Workload.Name, judge.DenialID(request)); reason == "" {
				return request.At
			}
		}
	}
	return 0
}

// impasse ends a run that got nowhere with no fault at work. That is the finding if the subject lacks a permission, and
// otherwise an error that shows what a person would look at first.
func (p *player) impasse(format string, args ...any) bool {
	p.giveUp(fmt.Sprintf(format, args...) + p.keeper.epilogue())
	return false
}

// giveUp is impasse for a reason that has the subject's output in it already.
func (p *player) giveUp(why string) {
	p.recorder.barred = p.Scenario == nil && p.deniedAt() > 0
	if !p.recorder.barred {
		p.Broken("%s%s", why, p.clues())
	}
}

func (p *player) clues() (text string) {
	section := func(title string, lines []string) {
		var distinct []string
		for _, line := range slices.Backward(lines) {
			if line = printable.Cut(p.Secrets.String(line), 400); len(distinct) < shown && !slices.Contains(distinct, line) {
				distinct = slices.Insert(distinct, 0, line)
			}
		}
		if len(distinct) > 0 {
			text += "\n" + title + ":\n    " + strings.Join(distinct, "\n    ")
		}
	}
	var events, refused []string
	all, _ := p.Events.All()
	for _, e := range all {
		if e.Type == corev1.EventTypeWarning || slices.ContainsFunc(p.now.Applied, func(applied record.Ref) bool { return applied.UID == e.InvolvedObject.UID }) {
			events = append(events, e.String())
		}
	}
	for _, request := range p.now.Requests {
		if request.Status >= 400 {
			refused = append(refused, strings.TrimSpace(fmt.Sprintf("%s %s -> %d %s", request.Call, request.Target, request.Status, request.Reply)))
		}
	}
	section("the last Events", events)
	section("the last calls that were refused", refused)
	return text
}
