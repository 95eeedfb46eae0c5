package env

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestTheDefaultNodeGetsTheLabelsThatTheSampleSelects(t *testing.T) {
	sample := &unstructured.Unstructured{}
	g := NewWithT(t)
	g.Expect(sample.UnmarshalJSON([]byte(`{"kind": "Shop", "spec": {"parts": [{"nodeSelector": {"disk": "ssd"}}, {"nodeSelector": {"matchLabels": {"a": "b"}}}]}}`))).To(Succeed())
	g.Expect(selectedLabels([]Object{{Unstructured: sample}})).To(Equal(map[string]string{"disk": "ssd"}))
}
