package schemas

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/trial"
	"github.com/telltale/telltale/internal/trial/step"
)

// The readers of subject files and workloads have such tests in their own packages.

func compile(name string) *jsonschema.Schema {
	return jsonschema.NewCompiler().MustCompile(schemaPath(name))
}

func validate(s *jsonschema.Schema, content string) error {
	var document any
	if err := yaml.Unmarshal([]byte(content), &document); err != nil {
		return err
	}
	return s.Validate(document)
}

// withSteps returns a scenario with one requirement. Each step is the inside of a flow mapping.
func withSteps(top, requirement string, steps ...string) string {
	return "apiVersion: telltale/v1\nkind: Scenario\nsubject: subject.yaml\ngiven: [secret.yaml]\n" + top +
		"\nrequirements:\n- id: told\n  says: it is told\n  " + requirement + "\n  steps:\n  - {" + strings.Join(steps, "}\n  - {") + "}\n"
}

// reader returns a function that reads and checks a scenario.
func reader(t *testing.T) func(content string) error {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"widget.yaml": "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}",
		"secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}}",
	} {
		NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	return func(content string) error {
		sc, err := trial.ParseScenario(filepath.Join(dir, "s.yaml"), []byte(content))
		if err != nil {
			return err
		}
		return sc.Check(scenario.Names{Resources: map[string]string{"secrets": "Secret", "configmaps": "ConfigMap", "widgets.example.com": "Widget"}})
	}
}

func TestTheScenarioSchemaHasTheKeysOfTheReader(t *testing.T) {
	g, file := NewWithT(t), compile("scenario")
	requirement := file.Properties["requirements"].Items2020
	described := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[scenario.File](): file, reflect.TypeFor[scenario.Requirement](): requirement}
	for i, kind := range step.Types() {
		described[kind] = requirement.Properties["steps"].Items2020.OneOf[i]
	}
	described[reflect.TypeFor[scenario.Fault]()] = described[reflect.TypeFor[step.Inject]()].Properties["fault"]
	for kind, s := range described {
		g.Expect(slices.Sorted(maps.Keys(s.Properties))).To(Equal(slices.Sorted(maps.Keys(yamlfile.Keys(kind)))))
	}
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	const apply, expect = "apply: widget.yaml", "expect: object.status.ready"
	g, s, read := NewWithT(t), compile("scenario"), reader(t)
	for _, content := range []string{
		withSteps("name: widget", "", "fault: {verb: get, resource: secrets, name: 7, status: 403}, as: first", apply,
			`expect: 'object.status.message.contains("403")', within: 1m30s`, "lift: first", "patch: {spec: {size: 2}}",
			"patch: [{op: remove, path: /data}], of: ConfigMap w-*", "fault: {effect: missing, object: Secret s}", "subject: restart",
			"fault: {verb: update, resource: widgets/status, effect: lost-reply}", "wait: 2s, until: fired > 0", "lift: all", "update: widget.yaml",
			`never: 'events.exists(e, e.type == "Warning")', for: 2s, grace: 1s`, "delete: applied", "expect: gone"),
		withSteps("name: 7\nfollow:\nservices: {shop: {command: [shop, 1], url: 'http://localhost:${PORT_1}', env: {A: null}}}", "expectedFailure: 404",
			"apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}, within: null", "fault: {service: shop, method: post, status: 500, effect: null}, as: 1",
			"apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}], rejected: code == 403", "lift: 1", "subject: kill", "subject: start",
			"match: {apiVersion: v1, kind: ConfigMap}, for: .5s", "noMatch: secret.yaml, within: 0.1h", "keep: object.spec, as: spec",
			"run: [sleep, 1], exitCode: 1, as: output, passEnv: [HOME]", "run: true", "always: gone, for: 1s"),
		withSteps("done: object.status.ready\napply: [widget.yaml]\nwithin: {tell: 3s}\naccepted: {tells.*: }", "rules: [no-lie]\n  strict: true",
			"await: ready", "fault: {effect: expired}, as: create.watches, phase: create", "submit: create", "cut: all", "lift: all", "await: clean-state"),
	} {
		g.Expect(read(content)).To(Succeed(), content)
		g.Expect(validate(s, content)).To(Succeed(), content)
	}
	for _, wrong := range []string{
		"aply: x", apply + ", " + expect, "never: gone", "wait: 3", "wait: soon", "fault: {verb: get}", "fault: {status: 200}", "fault: {effect: ''}",
		"fault: {status: 500, effect: killed}", "fault: {verb: got, status: 500}", "fault: {status: 500, tims: 1}", "within: 1s", "apply: null", "apply: ''",
		apply + ", for: 1s", expect + ", of: Widget w", "patch: {}, of: w", "keep: object", "subject: stop", "await: tea", "submit: running",
	} {
		content := withSteps("", "", apply, wrong, expect)
		g.Expect(read(content)).NotTo(Succeed(), wrong)
		g.Expect(validate(s, content)).NotTo(Succeed(), wrong)
	}
	for _, kind := range fault.Kinds() {
		g.Expect(validate(s, withSteps("", "", "fault: {effect: "+kind.Name+"}")) == nil).To(Equal(!kind.Upgrades), kind.Name)
	}
	g.Expect(validate(s, withSteps("", "rules: [tell]", expect))).NotTo(Succeed())
}

func TestTheSchemaKnowsEachRule(t *testing.T) {
	s := compile("workload")
	for _, name := range rule.Names() {
		NewWithT(t).Expect(validate(s, "{apiVersion: telltale/v1, kind: Workload, subject: s, apply: [a], accepted: {"+name+".*: known}}")).To(Succeed())
	}
}

func TestEachExampleAndFixtureIsValid(t *testing.T) {
	g, seen := NewWithT(t), map[string]int{}
	header := regexp.MustCompile(`(?m)^apiVersion: telltale/v1\nkind: (\w+)$`)
	schemas := map[string]*jsonschema.Schema{"Subject": compile("subject"), "Workload": compile("workload"), "Scenario": compile("scenario")}
	for _, dir := range []string{"examples", "fixtures", "internal/sweep/testdata", "internal/command/pin/testdata"} {
		g.Expect(filepath.WalkDir(root+dir, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".yaml" {
				return err
			}
			content, err := os.ReadFile(name)
			if m := header.FindStringSubmatch(string(content)); m != nil {
				g.Expect(validate(schemas[m[1]], string(content))).To(Succeed(), name)
				seen[m[1]]++
			}
			return err
		})).To(Succeed())
	}
	g.Expect(seen).To(And(HaveLen(3), HaveEach(BeNumerically(">=", 3))))
}
