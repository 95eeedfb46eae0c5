package events

import (
	"fmt"
	"slices"
	"time"

	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/match"
)

// Event is the newest version of one Event object.
type Event struct {
	corev1.Event
	// Seen is when it was first recorded. The object's own times are often whole seconds.
	Seen time.Time `json:"-"`
}

// Times is how often it is known to have happened: the count of its series, else its count, else once.
func (e Event) Times() int {
	if e.Series != nil {
		return int(max(e.Series.Count, 1))
	}
	return int(max(e.Count, 1))
}

// countMayBeHigher reports whether the Event may have happened more often than Times says. The recorder of events.k8s.io writes
// a series when it begins, with the count 2, and keeps the true count to itself
// until the series has rested for 6 minutes or lasted for 30.
func (e Event) countMayBeHigher() bool { return e.Series != nil && e.Series.Count == 2 }

// String reads like "Warning FailedMaintenance x2 on NodeMaintenance m: no such node".
func (e Event) String() string {
	times := ""
	if e.Times() > 1 {
		times = fmt.Sprint(" x", e.Times())
	}
	if e.countMayBeHigher() {
		times += " or more"
	}
	return fmt.Sprintf("%s %s%s on %s %s: %s", e.Type, e.Reason, times, e.InvolvedObject.Kind, e.InvolvedObject.Name, e.Message)
}

func (e Event) regards(object metav1.Object) bool {
	ref := e.InvolvedObject
	// The kubelet, and others that copy it, put a Node's name into the UID field of a reference.
	if ref.UID != "" && string(ref.UID) != ref.Name && object.GetUID() != "" {
		return ref.UID == object.GetUID()
	}
	return ref.Name == object.GetName() && ref.Namespace == object.GetNamespace()
}

// Events is a list of Events, in the order in which they were first written.
type Events []Event

func (events Events) where(keep func(Event) bool) Events {
	var kept Events
	for _, event := range events {
		if keep(event) {
			kept = append(kept, event)
		}
	}
	return kept
}

// Times is how often something with that reason is known to have happened, over repeats, series and separate objects alike.
func (events Events) Times(reason string) (times int) {
	for _, event := range events {
		if event.Reason == reason {
			times += event.Times()
		}
	}
	return times
}

// String lists the last few Events.
func (events Events) String() string { return match.List(events, "no Events", Event.String) }

// HaveNormal matches Events that include one of type Normal with that reason.
func HaveNormal(reason string) types.GomegaMatcher { return have(corev1.EventTypeNormal, reason) }

// HaveWarning matches Events that include one of type Warning with that reason.
func HaveWarning(reason string) types.GomegaMatcher { return have(corev1.EventTypeWarning, reason) }

func have(eventType, reason string) types.GomegaMatcher {
	return match.That(fmt.Sprintf("a %s Event %s", eventType, reason), func(events Events) (bool, string) {
		return len(events.where(func(e Event) bool { return e.Type == eventType && e.Reason == reason })) > 0, events.String()
	})
}

// HaveTimes matches Events in which that reason happened exactly so many times, which may be zero.
//
// A series of events.k8s.io says only "twice or more" for its first minutes. Where the answer depends on such a count, the matcher
// returns an error, which fails a negated assertion too: use [HaveAtLeast].
func HaveTimes(reason string, times int) types.GomegaMatcher {
	return counter(reason, fmt.Sprint(times), func(n int) bool { return n == times }, func(known int) bool { return known <= times })
}

// HaveAtLeast matches Events in which that reason happened so many times or more. Like [HaveTimes], it returns an error if a series
// holds back the answer.
func HaveAtLeast(reason string, times int) types.GomegaMatcher {
	return counter(reason, fmt.Sprint("at least ", times), func(n int) bool { return n >= times }, func(known int) bool { return known < times })
}

// counter matches Events by how often a reason occurred. undecided says whether a higher count could change the answer.
func counter(reason, want string, fits, undecided func(int) bool) types.GomegaMatcher {
	unknown := func(events Events) bool {
		return undecided(events.Times(reason)) && slices.ContainsFunc(events, func(e Event) bool { return e.Reason == reason && e.countMayBeHigher() })
	}
	return countMatcher{unknown: unknown, Matcher: match.That(fmt.Sprintf("Event %s %s time(s)", reason, want), func(events Events) (bool, string) {
		got := events.Times(reason)
		if unknown(events) {
			return false, fmt.Sprintf("%d time(s) or more, as the recorder of a series holds back its count, among: %s", got, events)
		}
		return fits(got), fmt.Sprintf("%d time(s), among: %s", got, events)
	})}
}

// countMatcher returns an error, and not a mismatch, while the true count is unknown.
type countMatcher struct {
	match.Matcher
	unknown func(Events) bool
}

func (d countMatcher) Match(actual any) (bool, error) {
	ok, err := d.Matcher.Match(actual)
	if err == nil && d.unknown(actual.(Events)) {
		return false, fmt.Errorf("the count cannot be known yet:\n%s", d.Miss())
	}
	return ok, err
}
