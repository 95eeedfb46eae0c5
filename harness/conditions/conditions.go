// Package conditions has a Gomega matcher for an object's status.conditions.
package conditions

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/match"
)

// Condition describes a metav1.Condition. A field that is left out stands for any value.
type Condition struct {
	Type   string
	Status metav1.ConditionStatus
	Reason string
	// Message is a part of the message.
	Message            string
	ObservedGeneration int64
	// Current asks that observedGeneration is the object's own generation, so that the condition is not about an older spec.
	Current bool
}

// Have matches an object, typed or unstructured, that has such a condition. It also takes a metav1.Condition or a slice of them,
// unless Current is set. A failure shows the conditions that were there instead.
func Have(want Condition) types.GomegaMatcher {
	return match.Part(want.read, "a condition "+want.String(), func(o object) (bool, string) {
		got := match.List(o.Status.Conditions, "no conditions", func(c metav1.Condition) string {
			return fmt.Sprintf("%s=%s, reason %s, message %q, observedGeneration %d", c.Type, c.Status, c.Reason, c.Message, c.ObservedGeneration)
		})
		if want.Current {
			got += fmt.Sprintf("; the generation is %d", o.Metadata.Generation)
		}
		return slices.ContainsFunc(o.Status.Conditions, func(c metav1.Condition) bool { return want.matches(c, o) }), got
	})
}

// String reads like `Ready=False, reason Denied, message with "403"`.
func (want Condition) String() string {
	text := cmp.Or(want.Type, "*") + "=" + cmp.Or(string(want.Status), "*")
	if want.Reason != "" {
		text += ", reason " + want.Reason
	}
	if want.Message != "" {
		text += fmt.Sprintf(", message with %q", want.Message)
	}
	if want.ObservedGeneration != 0 {
		text += fmt.Sprint(", observedGeneration ", want.ObservedGeneration)
	}
	if want.Current {
		text += ", for the present generation"
	}
	return text
}

func (want Condition) matches(c metav1.Condition, o object) bool {
	return cmp.Or(want.Type, c.Type) == c.Type && cmp.Or(want.Status, c.Status) == c.Status && cmp.Or(want.Reason, c.Reason) == c.Reason &&
		strings.Contains(c.Message, want.Message) && cmp.Or(want.ObservedGeneration, c.ObservedGeneration) == c.ObservedGeneration &&
		(!want.Current || c.ObservedGeneration == o.Metadata.Generation)
}

// object holds the fields of a Kubernetes object that the matcher reads.
type object struct {
	Metadata *struct {
		Generation int64 `json:"generation"`
	} `json:"metadata"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (want Condition) read(actual any) (o object, err error) {
	switch actual := actual.(type) {
	case []metav1.Condition:
		o.Status.Conditions = actual
	case metav1.Condition:
		o.Status.Conditions = []metav1.Condition{actual}
	case *metav1.Condition: // as meta.FindStatusCondition returns
		if actual != nil {
			o.Status.Conditions = []metav1.Condition{*actual}
		}
	default:
		o, err = match.Fields[object](actual)
		if err != nil {
			return o, fmt.Errorf("reading status.conditions: %w", err)
		} else if o.Metadata == nil {
			return o, fmt.Errorf("reading status.conditions: a %T with no metadata is no object; give the object, or its conditions", actual)
		}
	}
	if want.Current && (o.Metadata == nil || o.Metadata.Generation == 0) {
		return o, errors.New("a condition can be Current only in an object that has a metadata.generation")
	}
	return o, nil
}
