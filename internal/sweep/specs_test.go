package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/toy"
	"github.com/telltale/telltale/internal/report"
)

// copierOptions writes a workload for the toy that follows its spec.
func copierOptions(t *testing.T, flaws, more string, focus ...string) Options {
	o := optionsFor(t, "copier, "+flaws, "given: [login.yaml]\nwithin: {tell: 4s, recover: 20s}\n"+more, focus...)
	for name, content := range map[string]string{
		"crd.yaml":    string(toy.SpecCRD),
		"widget.yaml": "{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}, spec: {ports: [80]}}",
		"other.yaml":  "{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}, spec: {ports: [80], size: 5}}",
	} {
		write(t, o, name, content)
	}
	return o
}

var specTrials = []string{"spec.labels.key-added", "spec.ports.emptied", "spec.secretname.changed", "spec.size.lowered"}

func TestAControllerThatFollowsItsSpecOrSaysWhyNotPasses(t *testing.T) {
	g := NewWithT(t)
	o := copierOptions(t, "", "update: [other.yaml]\nsamples: [other.yaml]", append(specTrials, "spec.comment.set", "spec.size.sample-1", "spec.update.*", "spec.zone.changed")...)
	want := map[string]report.Outcome{"clean": report.Passed, "spec.update.applied": report.Passed}
	for _, name := range o.Focus {
		if name != "spec.update.*" {
			want[name] = report.Passed
		}
	}
	r := expect(t, o, report.ExitOK, want)
	notes := func(id, note string) {
		g.Expect(r.Results).To(ContainElement(And(HaveField("ID", "toy/"+id), HaveField("Notes", ContainElement(ContainSubstring(note))))))
	}
	notes("clean", "the trials of other specs change: comment, labels, ports, secretName, size, update, zone")
	notes("clean", "1 trial of specs that the apiserver or a webhook rejects")
	notes("spec.comment.set", "gives the same objects as the sample")
	notes("spec.size.lowered", "after the change of the spec, the subject reports lastError = spec.size cannot be lowered")
	g.Expect(r.Plan).NotTo(ContainElement(HaveField("ID", "toy/spec.size.zero")))
}

func TestEachWayOfMishandlingAnotherSpecIsFound(t *testing.T) {
	o := copierOptions(t, "keeps-labels, first-port, mute, wipes, gives-up", "", specTrials...)
	r := expect(t, o, report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, "applies.spec.labels": report.Failed, "crashes.spec.ports": report.Failed, "tells.spec.secretname": report.Failed,
		"no-harm.spec.size": report.Failed, "recovers.spec.size": report.Failed,
	})
	NewWithT(t).Expect(r.Results).To(ContainElement(HaveField("Got", HavePrefix("after changing back to the sample, ConfigMap default/w has metadata.labels.telltale-key"))))
}

// write puts a file beside the workload.
func write(t *testing.T, o Options, name, content string) {
	NewWithT(t).Expect(os.WriteFile(filepath.Join(filepath.Dir(o.Workload), name), []byte(content), 0o600)).To(Succeed())
}

const (
	labelsUpdate = "spec.labels.key-added+update-configmaps"
	specsOfCore  = 40
)

func TestACallThatOnlyAChangeBringsAboutGetsItsFaults(t *testing.T) {
	o := copierOptions(t, "", "", labelsUpdate+".refused", labelsUpdate+".killed")
	expect(t, o, report.ExitOK, map[string]report.Outcome{
		"clean": report.Passed, "spec.labels.key-added": report.Passed, labelsUpdate + ".refused": report.Passed, labelsUpdate + ".killed": report.Passed,
	})
}

func TestAnErrorThatIsDroppedDuringAChangeIsFound(t *testing.T) {
	r := expect(t, copierOptions(t, "drops-errors", "", labelsUpdate+".refused"), report.ExitFailed, map[string]report.Outcome{
		"clean": report.Passed, "spec.labels.key-added": report.Passed, "tells.spec.update-configmaps": report.Failed, "recovers.spec.update-configmaps": report.Failed,
	})
	NewWithT(t).Expect(sourceLine(t, last(r))).To(ContainSubstring("CreateOrUpdate"))
}

func TestAChainThatBreaksARuleIsReducedToOneChange(t *testing.T) {
	g, o := NewWithT(t), copierOptions(t, "fixes-o45", "", "spec.chain-*")
	var options []string
	for i := range specsOfCore + 10 {
		options = append(options, fmt.Sprintf("o%02d: {type: string, enum: [other]}", i))
	}
	write(t, o, "crd.yaml", string(toy.SpecCRD)+"                options: {type: object, properties: {"+strings.Join(options, ", ")+"}}\n")
	write(t, o, "widget.yaml", "{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}, spec: {options: {o00: other}}}")
	r := expect(t, o, report.ExitFailed, nil)
	failed := slices.DeleteFunc(slices.Clone(r.Results), func(result report.Result) bool { return result.Outcome != report.Failed })
	g.Expect(failed).To(ConsistOf(And(HaveField("ID", "toy/applies.spec.options-o45"), HaveField("Trials", ConsistOf("spec.options-o45.to-other")))))
	g.Expect(r.Results).To(ContainElement(And(HaveField("ID", HavePrefix("toy/spec.chain-")), HaveField("Message", HaveSuffix("by itself, in spec.options-o45.to-other")))))
	g.Expect(r.Results).To(ContainElement(And(HaveField("ID", HavePrefix("toy/spec.chain-")), HaveField("Outcome", report.Passed))))
}
