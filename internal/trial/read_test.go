package trial_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial"
	"github.com/telltale/telltale/internal/trial/step"
)

// start has 9 lines, so the first step is on line 10.
const start = `apiVersion: telltale/v1
kind: Scenario
name: widget
subject: subject.yaml
given: [secret.yaml]
requirements:
  - id: told
    says: it is told
    steps:
`

func with(steps ...string) string {
	return start + "      - " + strings.Join(steps, "\n      - ") + "\n"
}

// withRules is with for a requirement that has rules. Its first step is on line 10 too.
func withRules(steps ...string) string {
	return with(steps...) + "    rules: [crashes]\napply: [widget.yaml]\ndone: object.status.ready\n"
}

const apply, expect = "apply: widget.yaml", "expect: object.status.ready"

var full = with("fault: {verb: get, resource: secrets, name: 7, status: 403}\n        as: first", apply,
	"expect: object.status.message.contains(\"403\")\n        within: 1m30s", "lift: first", "patch: {spec: {size: 2}}",
	"patch: [{op: remove, path: /data}]\n        of: ConfigMap w-*", "fault: {effect: missing, object: Secret s}", "subject: restart",
	"fault: {verb: update, resource: widgets/status, effect: lost-reply}", "wait: 2s\n        until: fired > 0", "lift: all", "update: widget.yaml",
	"never: events.exists(e, e.type == \"Warning\")\n        for: 2s\n        grace: 1s", "delete: applied", "expect: gone")

var names = scenario.Names{
	Rules: []string{"crashes"},
	Resources: map[string]string{
		"secrets": "Secret", "configmaps": "ConfigMap", "widgets.example.com": "Widget", "issuers.a.example": "Issuer", "issuers.b.example": "Issuer",
	},
	Cloud: []record.Call{{Service: "network", Verb: "POST", Resource: "/v2.0/networks"}},
}

func folder(t testing.TB) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"widget.yaml": "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}",
		"wodget.yaml": "{apiVersion: example.com/v1, kind: Wodget, metadata: {name: w}}",
		"secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}}",
		"cloud.yaml":  `{apiVersion: v1, kind: Secret, metadata: {name: c}, stringData: {url: "${OPENSTACK_AUTH_URL}"}}`,
	} {
		NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	return dir
}

func read(source, content string) (*trial.Scenario, error) {
	f, err := trial.ParseScenario(source, []byte(content))
	if err != nil {
		return nil, err
	}
	return f, f.Check(names)
}

func TestAFileIsReadHoweverItIsSaved(t *testing.T) {
	g, source := NewWithT(t), filepath.Join(folder(t), "s.yaml")
	f, err := read(source, full)
	g.Expect(err).NotTo(HaveOccurred())
	steps := f.Steps[0]
	g.Expect(steps).To(HaveLen(15))
	g.Expect(steps[0]).To(HaveField("Fault", scenario.Fault{Verb: "get", Resource: "secrets", Name: "7", Status: 403}))
	g.Expect(steps[2]).To(HaveField("Within", scenario.Time("1m30s")))
	g.Expect([]byte(steps[4].(*step.Patch).JSON)).To(MatchJSON(`{"spec":{"size":2}}`))
	g.Expect(steps[8]).To(HaveField("Fault.Resource", "widgets.example.com/status"))
	g.Expect(f.Follow).To(Equal([]string{"configmaps"}))
	for _, content := range []string{"\ufeff" + full, strings.ReplaceAll(full, "\n", "\r\n"), "# ours\n---\n" + strings.ReplaceAll(full, "\n", " # why\n\n")} {
		again, err := read(source, content)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(asJSON(g, again.Steps)).To(MatchJSON(asJSON(g, f.Steps)))
	}
}

func asJSON(g Gomega, value any) []byte {
	data, err := json.Marshal(value)
	g.Expect(err).NotTo(HaveOccurred())
	return data
}

// expectToTravel asserts that a worker would get the steps as they are.
func expectToTravel(g Gomega, steps step.List) {
	var arrived step.List
	g.Expect(json.Unmarshal(asJSON(g, steps), &arrived)).To(Succeed())
	g.Expect(asJSON(g, arrived)).To(MatchJSON(asJSON(g, steps)))
}

var newer = with("apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: inline}}", "keep: object.metadata.uid\n        as: uid",
	"patch: secret.yaml\n        rejected: code == 422", "match: {apiVersion: v1, kind: ConfigMap, data: {owner: '${kept.uid}'}}",
	"noMatch: secret.yaml\n        for: 1s", "run: [echo, '${kept.uid}']\n        as: said", "run: exit 3\n        exitCode: 3",
	"expect: log.contains(kept.said)")

func TestStepsTravelToAWorkerUnchanged(t *testing.T) {
	g, source := NewWithT(t), filepath.Join(folder(t), "s.yaml")
	for _, content := range []string{full, newer, withRules("submit: create", "await: done")} {
		sc, err := read(source, content)
		g.Expect(err).NotTo(HaveOccurred())
		expectToTravel(g, sc.Steps[0])
	}
}

// wrong has the line and the words of each refusal.
var wrong = map[string]string{
	with("aply: widget.yaml"):                                                                       `:10: .*"aply".*"apply"`,
	with(apply, "expect: object.ready\n        witin: 1s"):                                          `:12: .*"witin".*"within"`,
	with(apply, "expect: object.ready\n        within: 10"):                                         `:12: within must be a time with a unit`,
	with(apply, "expect: object.ready\n        within: 11m"):                                        `:12: .*up to 10m`,
	with(apply, "expect: object.ready\n        for: 1s"):                                            `:12: for does not go with expect`,
	with(apply + "\n        " + expect):                                                             `:11: apply and expect are two steps`,
	with(apply, `expect: objects.exists(o, o.kind == "Configmap")`):                                 `:11: .*"Configmap".*"ConfigMap"`,
	with(apply, `expect: size(objects.filter(o, o.?kind.orValue("") in ["Secret", "Wodget"])) > 0`): `:11: .*"Wodget".*"Widget"`,
	with(apply, `expect: events.all(e, "Wiget" != e.involvedObject.kind)`):                          `:11: .*"Wiget".*"Widget"`,
	with(apply, `expect: events.exists(e, e.type == "warning")`):                                    `:11: .*"warning".*"Warning"`,
	with(apply, `expect: calls.exists(c, c.verb == "crate")`):                                       `:11: .*"crate".*"create"`,
	with(apply, `expect: calls.exists(c, c.resource == "widgets")`):                                 `:11: .*write "widgets.example.com"`,
	with(apply, `expect: effects.count("Configmap a/*") == 0`):                                      `:11: .*"Configmap".*"ConfigMap"`,
	with(apply, `expect: violations.exists(v, v.rule == "crash")`):                                  `:11: .*"crash".*"crashes"`,
	with(apply, "expect: objct.ready"):                                                              `:11: .*"objct".*"object"`,
	with(apply, `expect: events.exists(e, e.reson == "x")`):                                         `:11: .*"reson".*"reason"`,
	with(apply, `expect: object.message.contans("x")`):                                              `:11: .*"contans".*"contains"`,
	with(apply, "expect: object.ready =="):                                                          `:11: expect, at its line 1, column`,
	with(apply, "expect: size(events)"):                                                             `:11: expect must be true or false`,
	with(apply, "expect: 1 == 1"):                                                                   `:11: expect reads no variable`,
	with(apply, "expect: !gone"):                                                                    `:11: expect begins with a !`,
	with(apply, "expect: ! gone"):                                                                   `:11: expect begins with a !`,
	with(apply, "expect: !has(object.a) && gone"):                                                   `line 11: .*begins with !`,
	with(apply, "expect: gone ? true : told"):                                                       `line 11: .*with ": " in it`,
	with(apply, "expect: done"):                                                                     `:11: .*needs the key done`,
	with(apply, "never: object.ready"):                                                              `:11: never needs for`,
	with(expect):                                                                                    `:10: .*no earlier step applies`,
	with(apply):                                                                                     `told could never fail`,
	with("apply: nothing.yaml", expect):                                                             `:10: .*nothing.yaml`,
	with("apply: wodget.yaml", expect):                                                              `:10: .*"Wodget".*"Widget"`,
	with("update: widget.yaml", expect):                                                             `:10: the Widget w is not given`,
	with(apply, "patch: 3", expect):                                                                 `:11: .*patch must be a mapping`,
	with(apply, "delete: ConfigMop w", expect):                                                      `:11: .*"ConfigMop".*"ConfigMap"`,
	with(apply, "subject: kil", expect):                                                             `:11: .*"kil".*"kill"`,
	with(apply, "lift: all", expect):                                                                `:11: no fault is in place`,
	with("fault: {status: 403}\n        as: one", "lift: on"):                                       `:12: .*"on".*"one"`,
	with("fault: {verb: get}"):                                                                      `:10: a fault needs either`,
	with("fault: {verb: gte, status: 403}"):                                                         `:10: .*"gte".*"get"`,
	with("fault: {status: 200}"):                                                                    `:10: status must be from 400 to 599`,
	with("fault: {effect: delayd}"):                                                                 `:10: .*"delayd".*"delayed"`,
	with("fault: {effect: delayed, verb: get}"):                                                     `:10: only a watch can be delayed`,
	with("fault: {effect: held-cache}"):                                                             `:10: held-cache needs resource`,
	with("fault: {effect: stale, resource: secrets}"):                                               `:10: .*no earlier step deletes`,
	with("fault: {effect: missing, object: Secret t}"):                                              `:10: .*"Secret t".*"Secret s"`,
	with("fault: {method: GET, status: 500}"):                                                       `:10: method and path go with service`,
	with("fault: {resource: secret, status: 403}", apply, expect):                                   `:10: .*"secret".*"secrets"`,
	with("fault: {resource: widgets/staus, status: 403}", apply, expect):                            `:10: .*"staus".*"status"`,
	with("fault: {resource: issuers, status: 403}", apply, expect):                                  `:10: issuers could be issuers.a.example or issuers.b.example`,
	with("fault: {service: netwerk, status: 500}", apply, expect):                                   `:10: .*"netwerk".*"network"`,
	with("fault: {service: network, status: 500}", apply, expect):                                   `:10: .*no object leads the subject there`,
	with("fault: {effect: token-expired}", apply, expect):                                           `:10: a token expires only`,
	with(apply, expect) + "  - {id: told, says: twice, steps: []}\n":                                `:12: another requirement has the id told`,
	strings.Replace(with(apply, expect), "Scenario", "Workload", 1):                                 `:2: kind must be Scenario`,
	with(slices.Repeat([]string{"wait: 1s"}, scenario.MaxSteps+1)...):                               `more than the limit of 200`,
	with(apply, "expect: "+strings.Repeat("(", 99)+"gone"+strings.Repeat(")", 99)):                  `:11: .*recursion`,

	with("fault: {service: network, path: /v2.0/netwerks, status: 500}", "apply: cloud.yaml", expect): `:10: .*netwerks.*/v2.0/networks`,

	with("assert: widget.yaml"): `:10: .*"assert".*"match"`,
	with("error: widget.yaml"):  `:10: .*"error".*"noMatch"`,
	with("sleep: 1s"):           `:10: .*"sleep".*"wait"`,
	with("script: ls"):          `:10: .*"script".*"run"`,
	with("frobnicate: it"):      `:10: unknown step "frobnicate"(; it must be one of [\w, ]+)?$`,
	with("just words"):          `:10: a step must be a mapping`,
	with("within: 1s"):          `:10: a step needs one of apply, `,
	with("apply:"):              `:10: apply needs a value`,
	"apiVersion: telltale/v1\nkind: Workload\nsubject: subject.yaml\napply: [widget.yaml]\n": `:2: .*is a workload`,

	with("apply: {apiVersion: v1, kind: Secret}", expect):             `:10: .*name`,
	with("apply: []", expect):                                         `:10: .*holds no object`,
	with(apply, "patch: nothing.yaml", expect):                        `:11: .*nothing.yaml`,
	with(apply + "\n        rejected: mesage == 'x'"):                 `:11: .*rejected can read message, code and reason`,
	with(apply + "\n        rejected: code"):                          `:11: rejected must be true or false`,
	with(apply+"\n        rejected: code == 403", expect):             `:12: .*no earlier step applies`,
	with("match: {apiVersion: v1, kind: Secrat}"):                     `:10: .*"Secrat".*"Secret"`,
	with("match: {metadata: {name: s}}"):                              `:10: .*kind`,
	with("noMatch: secret.yaml\n        within: 1s\n        for: 1s"): `:12: noMatch takes either within or for`,

	with(apply, "keep: object.spec", expect):                                                `:11: as must be a name`,
	with(apply, "keep: object.spec\n        as: a-b", expect):                               `:12: as must be a name`,
	with(apply, "keep: kept.size\n        as: size", expect):                                `:11: no earlier step keeps this: .*"size"`,
	with(apply, "keep: object.spec\n        as: size", "expect: kept.sise == 1"):            `:13: no earlier step keeps this: .*"sise".*"size"`,
	with(apply, "patch: {spec: '${kept.size}'}", expect):                                    `:11: no earlier step keeps this: .*"size"`,
	with("apply: {apiVersion: v1, kind: Secret, metadata: {name: '${kept.name}'}}", expect): `:10: no earlier step keeps this: .*"name"`,
	with("match: {apiVersion: v1, kind: Secret, type: '${kept.type}'}"):                     `:10: no earlier step keeps this: .*"type"`,
	with("run: echo ${kept.said}\n        as: said"):                                        `:10: no earlier step keeps this: .*"said"`,

	with("run: []"):                                             `:10: run needs a`,
	with("run: ls\n        exitCode: 256"):                      `:11: exitCode must be from 0 to 255`,
	with("cloudDelete: network n", apply, expect):               `:10: cloudDelete is for the fake OpenStack`,
	with("apply: cloud.yaml", "cloudDelete: network", expect):   `:11: cloudDelete needs a kind and a name`,
	with("apply: cloud.yaml", "cloudDelete: netwerk n", expect): `:11: .*"netwerk".*"network"`,
	with("fault: {status: 403}", "cut: all"):                    `:11: cut is for a fault that silences watches`,
	with("subject: kill", "fault: {effect: broken}"):            `:11: broken needs a subject that runs`,

	with("await: done", apply, expect):                                           `:10: await is for a requirement with rules`,
	with("submit: create", expect):                                               `:10: submit is for a requirement with rules`,
	with("fault: {status: 403}\n        phase: delete", apply, expect):           `:11: phase is for a requirement with rules`,
	with(apply, "fault: {effect: deleted, object: ConfigMap w}", expect):         `:11: deleted is for a requirement with rules`,
	withRules("submit: create", "await: dune"):                                   `:11: .*"dune".*"done"`,
	withRules("submit: delete"):                                                  `:10: no earlier step creates`,
	withRules("submit: create", "submit: remake"):                                `:11: no earlier step deletes`,
	withRules("submit: create", "submit: update"):                                `:11: there is nothing to update`,
	withRules("submit: create", "fault: {effect: changed, object: ConfigMap w}"): `:11: changed needs field`,
	withRules("await: ready"):                                                    `told has rules, .* needs a step with submit`,

	withRules("submit: given", "spec: create-other"):                                                         `:11: spec must follow .* other-spec`,
	withRules("submit: given", "fault: {effect: other-spec}"):                                                `:11: other-spec needs object and patch`,
	withRules("submit: given", "fault: {effect: other-spec, object: Widget v}"):                              `:11: no given or applied object is Widget v`,
	withRules("submit: given", "fault: {effect: other-spec, object: Widget w, patch: x}"):                    `:11: reading the JSON Patch`,
	withRules("submit: given", "fault: {effect: other-spec, object: Widget w, patch: '[]'}", "spec: change"): `:12: the stages of spec come once each`,
}

var column = regexp.MustCompile(`(yaml:\d+:)\d+:`)

func TestAMistakeIsRefusedWithItsLineAndASuggestion(t *testing.T) {
	source := filepath.Join(folder(t), "s.yaml")
	for content, want := range wrong {
		_, err := read(source, content)
		if err == nil {
			t.Errorf("accepted:\n%s", content)
			continue
		}
		if !strings.HasPrefix(err.Error(), source) || !regexp.MustCompile(want).MatchString(column.ReplaceAllString(err.Error(), "$1")) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	source := filepath.Join(folder(f), "s.yaml")
	f.Add(full)
	f.Add(newer)
	for content := range wrong {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		known := strings.NewReplacer("telltale/v1", "", "path: /", "", "widgets/", "")
		if strings.ContainsAny(known.Replace(content), `/\!`) || strings.Contains(content, "..") {
			t.Skip("it could name a file outside the test's folder")
		}
		g := NewWithT(t)
		file, err := read(source, content)
		if err != nil {
			g.Expect(err.Error()).To(HavePrefix(source))
			return
		}
		for _, steps := range file.Steps {
			g.Expect(steps).NotTo(ContainElement(BeNil()))
			expectToTravel(g, steps)
		}
	})
}
