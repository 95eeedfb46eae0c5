package scenario

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/record"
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

const apply, expect = "apply: widget.yaml", "expect: object.status.ready"

var full = with("fault: {verb: get, resource: secrets, name: 7, status: 403}\n        as: first", apply,
	"expect: object.status.message.contains(\"403\")\n        within: 1m30s", "lift: first", "patch: {spec: {size: 2}}",
	"patch: [{op: remove, path: /data}]\n        of: ConfigMap w-*", "fault: {effect: missing, object: Secret s}", "subject: restart",
	"fault: {verb: update, resource: widgets/status, effect: lost-reply}", "wait: 2s\n        until: fired > 0", "lift: all", "update: widget.yaml",
	"never: events.exists(e, e.type == \"Warning\")\n        for: 2s\n        grace: 1s", "delete: applied", "expect: gone")

var names = Names{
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

func read(source, content string) (*File, error) {
	f, err := Parse(source, []byte(content))
	if err != nil {
		return nil, err
	}
	return f, f.Resolve(names)
}

func TestAFileIsReadHoweverItIsSaved(t *testing.T) {
	g, source := NewWithT(t), filepath.Join(folder(t), "s.yaml")
	f, err := read(source, full)
	g.Expect(err).NotTo(HaveOccurred())
	steps := f.Requirements[0].Steps
	g.Expect(steps).To(HaveLen(15))
	g.Expect(*steps[0].Fault).To(Equal(Fault{Verb: "get", Resource: "secrets", Name: "7", Status: 403}))
	g.Expect(steps[2].Patience().Seconds()).To(Equal(90.0))
	g.Expect(steps[4].JSON).To(MatchJSON(`{"spec":{"size":2}}`))
	g.Expect(steps[8].Fault.Resource).To(Equal("widgets.example.com/status"))
	g.Expect(f.Follow).To(Equal([]string{"configmaps"}))
	for _, content := range []string{"\ufeff" + full, strings.ReplaceAll(full, "\n", "\r\n"), "# ours\n---\n" + strings.ReplaceAll(full, "\n", " # why\n\n")} {
		g.Expect(read(source, content)).To(HaveField("Requirements", Equal(f.Requirements)))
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
	with(apply, "patch: 3", expect):                                                                 `:11: patch must be a mapping`,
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
	with(slices.Repeat([]string{"wait: 1s"}, maxSteps+1)...):                                        `more than the limit of 200`,
	with(apply, "expect: "+strings.Repeat("(", 99)+"gone"+strings.Repeat(")", 99)):                  `:11: .*recursion`,

	with("fault: {service: network, path: /v2.0/netwerks, status: 500}", "apply: cloud.yaml", expect): `:10: .*netwerks.*/v2.0/networks`,
}

var column = regexp.MustCompile(`(yaml:\d+:)\d+:`)

func TestAMistakeIsRefusedWithItsLineAndASuggestion(t *testing.T) {
	source := filepath.Join(folder(t), "s.yaml")
	for content, want := range wrong {
		if _, err := read(source, content); err == nil {
			t.Errorf("accepted:\n%s", content)
		} else if ok, _ := And(HavePrefix(source), MatchRegexp(want)).Match(column.ReplaceAllString(err.Error(), "$1")); !ok {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	g, compiler := NewWithT(t), jsonschema.NewCompiler()
	const path = "../../../schemas/scenario.schema.json"
	for part, kind := range map[string]reflect.Type{
		"": reflect.TypeFor[File](), "#/$defs/requirement": reflect.TypeFor[Requirement](), "#/$defs/step": reflect.TypeFor[Step](), "#/$defs/fault": reflect.TypeFor[Fault](),
	} {
		g.Expect(slices.Sorted(maps.Keys(compiler.MustCompile(path + part).Properties))).To(Equal(slices.Sorted(maps.Keys(yamlfile.Keys(kind)))))
	}
	validate := func(content string) error {
		var document any
		g.Expect(yaml.Unmarshal([]byte(content), &document)).To(Succeed())
		return compiler.MustCompile(path).Validate(document)
	}
	g.Expect(validate(full)).To(Succeed())
	for effect := range apiEffects {
		g.Expect(validate(with("fault: {effect: '"+string(effect)+"'}")) == nil).To(Equal(effect != ""), string(effect))
	}
	for _, step := range []string{"aply: x", apply + "\n        " + expect, "never: gone", "wait: 3", "fault: {verb: get}", "fault: {status: 200}"} {
		g.Expect(validate(with(step))).NotTo(Succeed(), step)
	}
	examples, _ := filepath.Glob("../../../examples/scenarios/*.yaml")
	g.Expect(examples).To(HaveLen(3))
	for _, example := range examples {
		content, err := os.ReadFile(example)
		g.Expect(validate(string(content)), err).To(Succeed())
	}
}

func FuzzParse(f *testing.F) {
	source := filepath.Join(folder(f), "s.yaml")
	f.Add(full)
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
		for _, r := range file.Requirements {
			for _, step := range r.Steps {
				if g.Expect(options).To(HaveKey(step.Key)); step.Expression() != "" {
					c, err := Compile(step.Key, step.Expression())
					g.Expect(err).NotTo(HaveOccurred())
					_, _, _ = c.Holds(sample{})
					g.Expect(c.Show(sample{})).NotTo(BeEmpty())
				}
			}
		}
	})
}
