package events

import (
	"flag"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still choose another
	goleak.VerifyTestMain(m)
}

// Whichever way each occurrence is written, and however often and in whatever order the versions arrive, it counts once.
func TestEachOccurrenceCountsOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var versions []corev1.Event
		want := map[string]int{}
		for object := range rapid.IntRange(0, 8).Draw(t, "objects") {
			reason := rapid.SampledFrom([]string{"A", "B"}).Draw(t, "reason")
			series := rapid.Bool().Draw(t, "events.k8s.io")
			for count := range rapid.Int32Range(1, 12).Draw(t, "occurrences") {
				event := corev1.Event{Reason: reason, ObjectMeta: metav1.ObjectMeta{
					UID: types.UID(fmt.Sprint(object)), ResourceVersion: fmt.Sprint(len(versions) + 1),
				}}
				if !series {
					event.Count = count + 1
				} else if count > 0 {
					event.Series = &corev1.EventSeries{Count: count + 1}
				}
				versions = append(versions, event)
				want[reason]++
			}
		}
		r := &Recorder{index: map[types.UID]int{}}
		for _, event := range rapid.Permutation(append(versions, versions...)).Draw(t, "arrival") {
			r.add(event)
		}
		NewWithT(t).Expect([]int{r.events.Times("A"), r.events.Times("B"), r.events.Times("C")}).To(Equal([]int{want["A"], want["B"], 0}))
	})
}

func TestACountThatIsHeldBackDecidesOnlyWhatItCan(t *testing.T) {
	g := NewWithT(t)
	seen := Events{
		{Event: corev1.Event{Reason: "Open", Series: &corev1.EventSeries{Count: 2}}},
		{Event: corev1.Event{Reason: "Ended", Series: &corev1.EventSeries{Count: 5}}},
		{Event: corev1.Event{Reason: "Old", Count: 2}},
	}
	g.Expect(seen).To(And(HaveAtLeast("Open", 2), Not(HaveTimes("Open", 1)), Not(HaveTimes("Open", 0)),
		HaveTimes("Ended", 5), Not(HaveAtLeast("Ended", 6)), HaveTimes("Old", 2), Not(HaveTimes("Old", 3)), HaveTimes("None", 0)))
	for _, undecided := range []OmegaMatcher{HaveTimes("Open", 2), HaveTimes("Open", 3), HaveAtLeast("Open", 3)} {
		g.Expect(undecided.Match(seen)).Error().To(MatchError(ContainSubstring("got   2 time(s) or more")))
	}
}

func TestAnEventRegardsItsObjectAndNoNamesake(t *testing.T) {
	node := &metav1.ObjectMeta{Name: "n", UID: "new"}
	for ref, want := range map[corev1.ObjectReference]bool{
		{Name: "n", UID: "new"}: true, {Name: "n", UID: "n"}: true, {Name: "n"}: true,
		{Name: "n", UID: "old"}: false, {Name: "m"}: false, {Name: "n", Namespace: "web"}: false,
	} {
		NewWithT(t).Expect(Event{Event: corev1.Event{InvolvedObject: ref}}.regards(node)).To(Equal(want), "%v", ref)
	}
}

func TestMatchersShowWhatWasThereInstead(t *testing.T) {
	g := NewWithT(t)
	seen := Events{{Event: corev1.Event{Type: "Normal", Reason: "Failed", Count: 2, Message: "oh", InvolvedObject: corev1.ObjectReference{Kind: "Pod", Name: "p"}}}}
	g.Expect(seen).To(HaveNormal("Failed"))
	warning := HaveWarning("Failed")
	g.Expect(warning.Match(seen)).To(BeFalse())
	g.Expect(warning.FailureMessage(seen)).To(Equal("want  a Warning Event Failed\ngot   Normal Failed x2 on Pod p: oh"))
}
