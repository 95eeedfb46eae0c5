package analysis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file finds the reports of a fault that are not in a status, and what one object says of another.

// FirstLastingReport returns when the subject first reported the fault in a way that it cannot withdraw. That is an Event about an
// object of the workload, or an exit with the cause in its log, which a cluster shows as a crash loop. If there is no such report,
// the time is after the record's end.
func (b *Baseline) FirstLastingReport(r *record.Record, e FaultSignature) record.Time {
	ours := slices.Concat(r.Given, r.Applied)
	return firstReport(r, e, func(event record.Event) bool {
		return slices.ContainsFunc(ours, event.Regards) && (b.eventReportsFault(event, e) || warnsOfWaitForFaultedKind(r, event, e))
	})
}

// warnsOfWaitForFaultedKind reports whether a Warning says that its object waits for another of the workload's, and names the kind that
// the fault hits. That counts although a clean run may have the same Warning, if the other object was a little late there.
func warnsOfWaitForFaultedKind(r *record.Record, event record.Event, e FaultSignature) bool {
	return event.Warning && hasPhrase(event.Message, e.kindNames) && waitsForOther(r, event.About, event.Message)
}

// firstLastingReportOn is FirstLastingReport for one object, for which it is enough to say that it waits for another.
func (b *Baseline) firstLastingReportOn(r *record.Record, e FaultSignature, object record.Ref) record.Time {
	return firstReport(r, e, func(event record.Event) bool {
		if event.Regards(object) {
			return b.eventReportsFault(event, e) || waitsForOther(r, object, event.Reason+" "+event.Message)
		}
		return e.kinds != nil && slices.ContainsFunc(r.Given, event.Regards) && b.eventReportsFault(event, e)
	})
}

func firstReport(r *record.Record, e FaultSignature, reports func(record.Event) bool) record.Time {
	first := r.End + 1
	for _, event := range r.Events {
		if event.At > r.Fault.Fired && event.At < first && reports(event) {
			first = event.At
		}
	}
	for _, p := range r.Processes {
		if LoggedCause(p, r.Fault.Fired, e) {
			first = min(first, p.Exit.At)
		}
	}
	return first
}

// eventReportsFault reports whether an Event counts as a report of the fault. A Warning that has nothing of the fault, and does not
// say that something has failed, is about something else.
func (b *Baseline) eventReportsFault(event record.Event, e FaultSignature) bool {
	if e.kinds != nil {
		return b.namesMissing(eventField(event), e)
	}
	text := event.Reason + " " + state.MaskIDsAndTimes(event.Message)
	related := e.names == nil && e.quotes == nil || hasPhrase(text, e.names) || failureWords.MatchString(spacedWords(text))
	return !strings.Contains(event.Message, conflictMessage) && b.isUnusual(eventField(event), e) && (event.Warning && related || e.Shows(text))
}

// notReady matches a text, split into words, which says that something is not there yet.
var notReady = regexp.MustCompile(lackWords.String() + `|\bnot (yet )?(ready|available)\b|\bdepend\w+`)

// waitsForOther reports whether a text says that an object is held up by another of the workload's, which it names by kind or name.
func waitsForOther(r *record.Record, object record.Ref, text string) bool {
	return notReady.MatchString(spacedWords(text)) && slices.ContainsFunc(slices.Concat(r.Applied, r.Given), func(other record.Ref) bool {
		canTell := r.IsApplied(other.UID) || record.Call{Resource: other.Resource}.OnCustom()
		return canTell && (other.Kind != object.Kind && hasPhrase(text, phrases(other.Kind)) || other.Name != object.Name && hasPhrase(text, phrases(other.Name)))
	})
}

func statusWaitsForOther(r *record.Record, v record.Version) bool {
	return slices.ContainsFunc(state.Status(v.Object()), func(f state.Field) bool { return f.Text && waitsForOther(r, v.Ref, f.Value) })
}

// ToldOnRelative reports whether, by a moment, the fault has been reported on an object that is tied to a silent one: the spec of
// either names the other.
func (b *Baseline) ToldOnRelative(r *record.Record, silent record.Ref, at record.Time) bool {
	latest, e := versionsAt(r, at), SignatureOf(r)
	names := func(from, to record.Ref) bool {
		return strings.Contains(string(printable.JSON(latest[from.UID].Content["spec"])), string(printable.JSON(to.Name)))
	}
	return slices.ContainsFunc(slices.Concat(r.Applied, r.Given), func(other record.Ref) bool {
		return other != silent && (names(silent, other) || names(other, silent)) && (len(b.reportsIn(latest[other.UID], e)) > 0 ||
			slices.ContainsFunc(r.Events, func(event record.Event) bool {
				return event.At > r.Fault.Fired && event.Regards(other) && b.eventReportsFault(event, e)
			}))
	})
}

// logPrefix matches the times, process ids and line numbers of a log, in which 403 or 500 can stand by chance.
var logPrefix = regexp.MustCompile(`\d+(?:[:.]\d+)+(?:\s+\d+\s)?|\.\w+:\d+|line \d+`)

// LoggedCause reports whether a process has exited, with the fault in what it wrote after a moment.
func LoggedCause(p record.Process, since record.Time, e FaultSignature) bool {
	return p.Exit != nil && slices.ContainsFunc(p.Output, func(line record.Line) bool {
		return line.At >= since && e.showsInLog(line.Text)
	})
}

// showsInLog is Shows for a line of a log.
func (e FaultSignature) showsInLog(line string) bool {
	return e.Shows(logPrefix.ReplaceAllString(state.MaskIDsAndTimes(line), ""))
}
