package secret

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestWhereAValueMayBeNoSecret(t *testing.T) {
	const random = "3f:9a:1c:77:e2:05:b8:4d:60:c3"
	for _, c := range []struct {
		key, value, text string
		made, doubtful   bool
	}{
		{"serial_number", random, random, true, true},
		{"serial_number", random, random, false, false},
		{"token", random, random, true, false},
		{"dsn", "postgres://app:staple-gun-9000@db/app", "staple-gun-9000", true, false},
		{"password", "postgres", `{"image":"postgres:17"}`, false, true},
		{"password", "postgres", `{"image":"postgres:17","env":[{"name":"PGPASSWORD","value":"postgres"}]}`, false, false},
		{"password", "postgres", "db://app:postgres@db", false, false},
		{"password", "supersecret", "it is supersecret", false, false},
	} {
		var r Redactor
		r.learn(&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{c.key: c.value}}}, c.made)
		g := NewWithT(t)
		g.Expect(r.Find(c.text)).To(ConsistOf(HaveField("Doubtful", c.doubtful)), "%+v", c)
		g.Expect(r.String(c.text)).To(ContainSubstring(markStart), "%+v", c)
	}
}
