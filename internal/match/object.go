package match

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Fields reads the fields that T has from any object that encodes to JSON as Kubernetes objects do, typed or unstructured.
func Fields[T any](object any) (fields T, err error) {
	if u, ok := object.(unstructured.Unstructured); ok {
		object = u.Object // only the pointer encodes as the object that it holds
	}
	if value := reflect.ValueOf(object); !value.IsValid() || (value.Kind() == reflect.Pointer || value.Kind() == reflect.Map) && value.IsNil() {
		return fields, fmt.Errorf("the object is a nil %T", object)
	}
	data, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err != nil {
		return fields, fmt.Errorf("in a %T: %w", object, err)
	}
	return fields, nil
}

// Part returns a matcher for what read takes from an object. What cannot be read is an error, so it fails a negated assertion too.
func Part[T any](read func(object any) (T, error), want string, check func(T) (ok bool, got string)) types.GomegaMatcher {
	return part[T]{That(want, check), read}
}

type part[T any] struct {
	Matcher
	read func(any) (T, error)
}

func (p part[T]) Match(object any) (bool, error) {
	found, err := p.read(object)
	if err != nil {
		return false, err
	}
	return p.Matcher.Match(found)
}
