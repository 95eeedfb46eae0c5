package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
)

// story is a requirement's steps, one on each line, and how it must end.
type story struct {
	steps   string
	outcome report.Outcome
	message string
}

// scenario writes one for the node-maintenance reference, with its objects.
func (s *session) scenario(name string, stories map[string]story) string {
	s.write("node.yaml", "{apiVersion: v1, kind: Node, metadata: {name: worker}}")
	s.write("m.yaml", "{apiVersion: nodemaintenance.medik8s.io/v1beta1, kind: NodeMaintenance, metadata: {name: m}, spec: {nodeName: worker, reason: one}}")
	s.write("m2.yaml", "{apiVersion: nodemaintenance.medik8s.io/v1beta1, kind: NodeMaintenance, metadata: {name: m}, spec: {nodeName: worker, reason: two}}")
	s.write("login.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: correct-horse-battery}}")
	text := "apiVersion: telltale/v1\nkind: Scenario\nsubject: reference-node-maintenance\ngiven: [node.yaml]\ndone: object.status.phase == 'Succeeded'\nrequirements:\n"
	for _, id := range slices.Sorted(maps.Keys(stories)) {
		text += fmt.Sprintf("- id: %s\n  says: it is so\n  steps:\n", id)
		for step := range strings.Lines(strings.TrimSpace(stories[id].steps)) {
			text += "  - {" + strings.TrimSpace(step) + "}\n"
		}
	}
	return s.write(name+".yaml", text)
}

func (s *session) expectStories(stories map[string]story) {
	s.t.Helper()
	results := s.report().Results
	s.Expect(results).To(HaveLen(len(stories)))
	for _, result := range results {
		want := stories[filepath.Base(result.ID)]
		if ok, _ := MatchRegexp(want.message).Match(result.Message); !ok || result.Outcome != want.outcome {
			s.t.Errorf("%s: want %s, %s\ngot %s, %s", result.ID, want.outcome, want.message, result.Outcome, result.Message)
		}
	}
}

func TestEachStepOfAScenarioDoesWhatItSays(t *testing.T) {
	const begin = "apply: m.yaml\nexpect: done\n"
	s, stories := newSession(t), map[string]story{
		"changes": {begin + `update: m2.yaml
			expect: object.spec.reason == "two"
			patch: {metadata: {labels: {a: b}}}
			expect: object.metadata.labels.a == "b"
			patch: [{op: add, path: /metadata/labels, value: {c: d}}], of: Node work*
			expect: 'objects.exists(o, o.kind == "Node" && o.metadata.labels.c == "d")'
			delete: applied
			expect: gone && object == null
			` + begin, report.Passed, ""},
		"two-faults": {`fault: {verb: patch, resource: nodes, name: worker, status: 403}, as: cordon
			fault: {verb: create, resource: leases, status: 500, times: 1}
			apply: m.yaml
			expect: 'told && calls.exists(c, c.resource == "nodes" && c.status == 403 && c.injected)'
			always: "!done", for: 1s
			lift: cordon
			expect: 'done && audit.exists(a, a.verb == "patch" && a.objectRef.resource == "nodes")'`, report.Passed, ""},
		"killed": {`fault: {verb: patch, resource: nodes, effect: killed}
			` + begin + `subject: kill
			delete: m.yaml
			never: gone, for: 1s
			subject: start
			expect: gone`, report.Passed, ""},
		"watches": {`fault: {resource: nodemaintenances, effect: delayed, by: 500ms}
			` + begin + `lift: all
			fault: {resource: nodes, effect: expired}
			lift: all
			expect: 'calls.exists(c, c.at > since && c.resource == "nodes" && c.verb == "watch")'`, report.Passed, ""},
		"shows-values": {begin + `expect: object.status.phase == "Failed", within: 1s`, report.Failed, `step 3: within 1s, .*\ngot +object.status.phase = "Succeeded"`},
		"short-state":  {"apply: m.yaml\n" + `never: object.status.phase == "Running", for: 5s`, report.Failed, `phase = "Running"`},
		"no-secret": {begin + `apply: login.yaml
			expect: object.data.password == "", within: 1s`, report.Failed, `object.data.password = "\[REDACTED`},
		"unfired":     {"fault: {verb: delete, resource: nodes, status: 500}\n" + begin, report.Error, `the fault of step 1, .* never fired(?s:.*)patch nodes`},
		"other-name":  {"fault: {verb: patch, resource: nodes, name: other, status: 403}\n" + begin, report.Error, `never fired(?s:.*)patch nodes worker`},
		"never-valid": {begin + `never: object.status.phse == "Failed", for: 1s`, report.Error, `could not have failed`},
	}
	s.run(report.ExitError, "run", "--procs=3", "--scenario", s.scenario("own", stories))
	s.expectStories(stories)
}

func TestScenariosAreFocusedShardedAndMerged(t *testing.T) {
	s, stories := newSession(t), map[string]story{"a": {steps: "apply: m.yaml\nexpect: done"}, "b": {steps: "apply: m.yaml\nexpect: gone, within: 1s"}}
	files := []string{"run", "--scenario", s.scenario("one", stories), s.scenario("two", stories), "--focus=one/a", "--focus=two/b"}
	for i := range 2 {
		s.start(append(files, fmt.Sprintf("--shard=%d/2", i+1), fmt.Sprint("--out=", i))...)
		_ = s.process.Wait()
	}
	s.run(report.ExitFailed, "merge", "0", "1", "--out=telltale-out")
	s.Expect(s.outcomes()).To(Equal(map[report.Outcome][]string{report.Passed: {"a"}, report.Failed: {"b"}}))
	s.Expect(s.report()).To(And(HaveField("NotRun", ConsistOf("one/b", "two/a")),
		HaveField("Results", ContainElement(HaveField("Rerun",
			HaveExactElements("telltale", "run", "--scenario", "./two.yaml", "--out", HaveSuffix("again/two-b"), "--focus", "two/b"))))))

	wrong := s.scenario("wrong", map[string]story{"a": {steps: "fault: {resource: node, status: 403}\napply: m.yaml\nexpect: done"}})
	s.Expect(s.run(report.ExitUsage, "run", "--scenario", wrong)).To(MatchRegexp(`wrong.yaml:10:14: .*"node".*"nodes"`))
}

func TestAKindThatAConditionNamesIsFollowed(t *testing.T) {
	s := newSession(t)
	s.scenario("objects", nil)
	s.write("web.yaml", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}`)
	s.write("pods.yaml", `{apiVersion: telltale/v1, kind: Scenario, subject: reference-node-maintenance, controllerManager: true, requirements: [
		{id: none, says: there is no pod, steps: [{apply: m.yaml}, {apply: web.yaml}, {never: 'objects.exists(o, o.kind == "Pod")', for: 30s}]}]}`)
	s.Expect(s.run(report.ExitFailed, "run", "--scenario=pods.yaml")).To(ContainSubstring(`{"kind":"Pod"}`))
}
