package conditions_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/telltale/telltale/harness/conditions"
)

func sample() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Generation: 3}, Status: policyv1.PodDisruptionBudgetStatus{Conditions: []metav1.Condition{
		{Type: "Ready", Status: "False", Reason: "Denied", Message: "got 403 from it", ObservedGeneration: 2},
		{Type: "Synced", Status: "True", Reason: "Fine", ObservedGeneration: 3},
	}}}
}

func TestOneConditionMustHaveAllThatIsAsked(t *testing.T) {
	g, typed := NewWithT(t), sample()
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	g.Expect(err).NotTo(HaveOccurred())
	for want, matches := range map[conditions.Condition]bool{
		{Type: "Ready", Status: "False", Reason: "Denied", Message: "403", ObservedGeneration: 2}: true,
		{Reason: "Fine"}:                       true,
		{Type: "Synced", Current: true}:        true,
		{Type: "Ready", Current: true}:         false,
		{Type: "Other"}:                        false,
		{Type: "Ready", Status: "True"}:        false,
		{Type: "Ready", Reason: "Fine"}:        false,
		{Type: "Ready", Reason: "Deni"}:        false,
		{Type: "Synced", Message: "403"}:       false,
		{Type: "Ready", ObservedGeneration: 3}: false,
	} {
		forms := []any{typed, *typed, content, unstructured.Unstructured{Object: content}, &unstructured.Unstructured{Object: content}}
		if !want.Current {
			forms = append(forms, typed.Status.Conditions)
		}
		for _, actual := range forms {
			g.Expect(conditions.Have(want).Match(actual)).To(Equal(matches), "%s in a %T", want, actual)
		}
	}
	ready := conditions.Have(conditions.Condition{Type: "Ready"})
	g.Expect([]any{typed.Status.Conditions[0], &typed.Status.Conditions[0]}).To(HaveEach(ready))
	g.Expect((*metav1.Condition)(nil)).NotTo(ready)
}

func TestWhatCannotBeReadFailsANegatedAssertionToo(t *testing.T) {
	for _, actual := range []any{nil, (*policyv1.PodDisruptionBudget)(nil), "text", sample().Status, sample().Status.Conditions, &policyv1.PodDisruptionBudget{}} {
		NewWithT(t).Expect(conditions.Have(conditions.Condition{Current: true}).Match(actual)).Error().To(HaveOccurred(), "%T", actual)
	}
}

func ExampleHave() {
	object := sample()
	object.Status.Conditions = object.Status.Conditions[:1]
	matcher := conditions.Have(conditions.Condition{Type: "Ready", Status: metav1.ConditionFalse, Message: "403", Current: true})
	if ok, _ := matcher.Match(object); !ok {
		fmt.Println(matcher.FailureMessage(object))
	}
	// Output:
	// want  a condition Ready=False, message with "403", for the present generation
	// got   Ready=False, reason Denied, message "got 403 from it", observedGeneration 2; the generation is 3
}
