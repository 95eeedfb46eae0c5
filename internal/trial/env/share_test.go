package env

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
)

// anyValue draws from few enough values that two are often alike in part.
func anyValue(random *rand.Rand, depth int) any {
	leaves := []any{nil, "", "a", int64(0), float64(0), false}
	switch size, shape := random.IntN(3), random.IntN(3); {
	case depth == 0 || shape == 0:
		return leaves[random.IntN(len(leaves))]
	case shape == 1:
		list := make([]any, size)
		for i := range list {
			list[i] = anyValue(random, depth-1)
		}
		return list
	default:
		fields := map[string]any{}
		for range size {
			fields[[]string{"x", "y"}[random.IntN(2)]] = anyValue(random, depth-1)
		}
		return fields
	}
}

func TestSharingChangesNoValue(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		want := []any{anyValue(random, 3), anyValue(random, 3)}
		pair := runtime.DeepCopyJSONValue(want).([]any)
		pair[0], _ = share(pair[0], pair[1])
		g.Expect(pair).To(Equal(want))
	}
}

func TestAVersionSharesWhatHasNotChanged(t *testing.T) {
	version := func(phase string) map[string]any {
		return map[string]any{"spec": map[string]any{"ports": []any{int64(80)}}, "status": map[string]any{"phase": phase}}
	}
	older, newer := version("Pending"), version("Ready")
	share(newer, older)
	older["spec"].(map[string]any)["shared"] = true
	NewWithT(t).Expect(newer).To(HaveKeyWithValue("spec", HaveKey("shared")))
}
