package yamlfile

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyANearNameIsSuggested(t *testing.T) {
	valid := []string{"as", "delete", "existing", "get", "suite/bad-password"}
	for name, want := range map[string]string{"delte": "delete", "gte": "get", "exist": "existing", "bad-password": "suite/bad-password"} {
		NewWithT(t).Expect(Unknown("key", name, valid)).To(HaveSuffix(`did you mean "` + want + `"?`))
	}
	for _, name := range []string{"assert", "sleep", "x"} {
		NewWithT(t).Expect(Unknown("key", name, valid)).To(HaveSuffix(`"; it must be one of as, delete, existing, get, suite/bad-password`))
	}
}
