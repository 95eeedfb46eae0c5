package plan

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestOfManyKindsWithNoObjectThreeStandForAllAtCore(t *testing.T) {
	calls := []record.Call{api("watch", "pods"), api("watch", "used.example.com")}
	for _, name := range strings.Fields("a b c d e f") {
		calls = append(calls, api("watch", name+".example.com"))
	}
	clean := calling(calls, record.Create)
	clean.Given = []record.Ref{{Resource: "used.example.com"}}
	var places []string
	for _, planned := range planWithIdle(clean, clean).Trials {
		if (planned.Effect == "refused" || planned.Effect == "delayed") && planned.Spared == "" {
			places = append(places, strings.TrimPrefix(placeOf(planned), "create.watch-"))
		}
	}
	NewWithT(t).Expect(places).To(ConsistOf("a-example", "b-example", "f-example", "pods", "used-example", "pods", "used-example"), "only the last two are delayed")
}

func TestAnInformersWatchIsRefusedOnlyAtStrict(t *testing.T) {
	g, clean := NewWithT(t), calling([]record.Call{api("list", "pods"), api("watch", "pods")}, record.Create)
	g.Expect(namesOf(planOf(clean, clean))).To(ContainElement("create.watch-pods.refused"))
	clean.Requests[0].AnyVersion = true
	p := planOf(clean, clean)
	g.Expect(namesOf(p)).To(ContainElements("create.list-pods.refused", "create.watch-pods.refused (strict)", "create.watch-pods.delayed"))
	g.Expect(p.LeftOut(false)).To(ContainSubstring(listedFirst))
	g.Expect(p.LeftOut(true)).To(BeEmpty())
}
