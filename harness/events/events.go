package events

import (
	"fmt"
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

// Times is how often it happened: the count of its series, else its count, else once.
func (e Event) Times() int {
	if e.Series != nil {
		return int(max(e.Series.Count, 1))
	}
	return int(max(e.Count, 1))
}

// String reads like "Warning FailedMaintenance x2 on NodeMaintenance m: no such node".
func (e Event) String() string {
	times := ""
	if e.Times() > 1 {
		times = fmt.Sprint(" x", e.Times())
	}
	return fmt.Sprintf("%s %s%s on %s %s: %s", e.Type, e.Reason, times, e.InvolvedObject.Kind, e.InvolvedObject.Name, e.Message)
}

func (e Event) regards(object metav1.Object) bool {
	ref := e.InvolvedObject
	// By a habit of the kubelet, a reference to a Node often has the name in place of the UID.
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

// Times is how often something with that reason happened, over repeats, series and separate objects alike.
func (events Events) Times(reason string) (times int) {
	for _, event := range events {
		if event.Reason == reason {
			times += event.Times()
		}
	}
	return times
}

// String lists the last few.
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
func HaveTimes(reason string, times int) types.GomegaMatcher {
	return match.That(fmt.Sprintf("Event %s %d time(s)", reason, times), func(events Events) (bool, string) {
		got := events.Times(reason)
		return got == times, fmt.Sprintf("%d time(s), among: %s", got, events)
	})
}
