package rule

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/record"
)

func endingWith(status string) *record.Record {
	return story{object(2, theW, "generation: 1", "status: {"+status+"}"), step(record.Create, record.Observe, 1, 9)}.record()
}

func TestDoneFollowsConventionsOrElseWhatTheRunsSettleOn(t *testing.T) {
	is := func(name string) string {
		return `object.status.conditions.exists(c, c.type == "` + name + `" && c.status == "True")`
	}
	for status, want := range map[string]string{
		`conditions: [{type: Synced, status: "False"}, {type: Ready, status: "True"}], phase: Odd`: is("Ready"),
		`conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True"}]`:     is("Available"),
		`conditions: [{type: PodsReady, status: "True"}, {type: Synced, status: "True"}, {type: NoWarnings, status: "False"}], quorumStatus: unavailable`: is("PodsReady") +
			" && " + is("Synced"),
		`phase: Succeeded`: `object.status.phase == "Succeeded"`,
		`state: Running`:   `object.status.state == "Running"`,
		`phase: Bereit`:    `object.status.phase == "Bereit"`,
		`ready: true, count: 2, id: a1b2, note: all is well, odd-key: fine`: `object.status.count == 2 && object.status.id != "" && object.status.note != "" && ` +
			`object.status["odd-key"] == "fine" && object.status.ready == true`,
		`server: Running`:           `object.status.server == "Running"`,
		`lastGeneration: 1`:         `object.status.lastGeneration >= 1`,
		`parts: [{name: a, up: 1}]`: `size(object.status.parts) >= 1 && object.status.parts.exists(item, item.name == "a" && item.up == 1)`,

		``: "", `conditions: [{type: Ready, status: "False"}], phase: Ready`: "", `conditions: [{type: Synced, status: Unknown}]`: "",
		`conditions: [{type: Reconciling, status: "True"}]`: "", `conditions: [{type: Stalled, status: "True"}]`: "", `observedGeneration: 7`: "",
		`conditions: [{type: Ready, status: "True"}, {type: Reconciling, status: "True"}]`: "",
		`phase: Pending`: "", `phase: NotReady`: "", `phase: Failed`: "", `count: 2, lastError: no way`: "", `note: could not be made`: "",
		`progress: Updating`: "",
	} {
		g, r := NewWithT(t), endingWith(status)
		choice, ok := analysis.ChooseDone(r, r)
		g.Expect(choice.Done).To(Equal(want), status)
		g.Expect(ok).To(Equal(want != ""), status)
		if ok {
			condition, err := workload.Compile(choice.Done)
			g.Expect(err).NotTo(HaveOccurred())
			atFirst, _, _ := condition.Holds(r.Versions[0].Object())
			atLast, _, _ := condition.Holds(r.Versions[1].Object())
			g.Expect([]bool{atFirst, atLast}).To(Equal([]bool{false, true}), status)
		}
	}
}

func TestDoneLeavesOutWhatDiffersAndKindsWithNoStatus(t *testing.T) {
	g := NewWithT(t)
	choice, _ := analysis.ChooseDone(endingWith("up: true, tries: 1"), endingWith("up: true, tries: 2"))
	g.Expect(choice).To(Equal(analysis.Choice{Done: "object.status.up == true"}))

	r := story{ready(2), object(1, configMap("c"), "", ""), step(record.Create, record.Observe, 1, 9)}.record()
	r.Applied = append(r.Applied, configMap("c"))
	choice, _ = analysis.ChooseDone(r)
	g.Expect(choice.Done).To(Equal(`(!(object.kind in ["Widget"]) || object.status.phase == "Ready")`))
}
