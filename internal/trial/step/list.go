package step

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/install"
)

// List is the steps of a trial, in order.
type List []Step

// tagged is how a step travels to a worker.
type tagged struct {
	Key  string
	Step json.RawMessage
}

// MarshalJSON gives each step with its key.
func (l List) MarshalJSON() ([]byte, error) {
	var items []tagged
	for _, s := range l {
		data, err := json.Marshal(s)
		if err != nil {
			return nil, err
		}
		items = append(items, tagged{Key(s), data})
	}
	return json.Marshal(items)
}

// UnmarshalJSON reads what MarshalJSON has written.
func (l *List) UnmarshalJSON(data []byte) error {
	var items []tagged
	if err := json.Unmarshal(data, &items); err != nil {
		return err
	}
	for _, item := range items {
		s := byKey(item.Key)
		if err := json.Unmarshal(item.Step, s); err != nil {
			return fmt.Errorf("reading the step %s: %w", item.Key, err)
		}
		*l = append(*l, s)
	}
	return nil
}

// Observes reports whether one of the steps looks at what has happened since the step before it.
func (l List) Observes() bool { return slices.ContainsFunc(l, Observes) }

// Observes reports whether a step changes nothing, and looks at what has happened since the step before it.
func Observes(s Step) bool {
	_, is := s.(observer)
	return is
}

// Objects returns all that the steps write.
func (l List) Objects() (objects []*unstructured.Unstructured) {
	for _, s := range l {
		if w, is := s.(writer); is {
			objects = append(objects, w.writes()...)
		}
	}
	return objects
}

// Applies returns the objects that the steps apply and do not expect to be rejected, each as it is at first.
func (l List) Applies() (objects []*unstructured.Unstructured) {
	seen := map[string]bool{}
	for _, s := range l {
		if apply, is := s.(*Apply); is && apply.Rejected == "" {
			for _, o := range apply.Objects {
				if id := install.ID(o); !seen[id] {
					seen[id], objects = true, append(objects, o)
				}
			}
		}
	}
	return objects
}

// Faults returns the steps that inject one.
func (l List) Faults() (faults []*Inject) {
	for _, s := range l {
		if inject, is := s.(*Inject); is {
			faults = append(faults, inject)
		}
	}
	return faults
}
